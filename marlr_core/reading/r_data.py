"""The data frames in R's .rds and .rda files."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from rdata import conversion, parser

from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.reading.encoding import codec_name, wrong_encoding
from marlr_core.reading.options import ReadOptions
from marlr_core.reading.sheet import RawColumn, Sheet, check_shape, choose_table, reading

Attributes = Mapping[str, Any]


@dataclass(frozen=True)
class _Frame:
    """A data frame before its columns are read. pandas would refuse some, and reorder others."""

    vectors: Any
    attributes: Attributes


def read_r(data: bytes, options: ReadOptions, sheet: Sheet) -> None:
    stated = options.encoding and codec_name(options.encoding)
    # The library warns of each class that it leaves as a plain vector, which suits a table.
    with reading("a file of R"), warnings.catch_warnings(action="ignore"):
        parsed = parser.parse_data(data, altrep_constructor_dict=_COMPACT_FORMS)
        encoding = stated or parsed.extra.encoding or "utf-8"
        found = conversion.convert(
            parsed, _CLASSES, default_encoding=encoding, force_default_encoding=bool(stated)
        )
        objects = found if isinstance(found, dict) else {"data": found}
        tables = {
            str(name): _columns(frame)
            for name, frame in objects.items()
            if isinstance(frame, _Frame) and len(frame.vectors)
        }
    if not tables:
        raise InputError("The file of R holds no data frame. Save as.data.frame() of the object.")
    sizes = {name: len(columns) * len(columns[0].codes) for name, columns in tables.items()}
    sheet.columns = tables[choose_table(sizes, options.sheet, "table", sheet)]


def _columns(frame: _Frame) -> list[RawColumn]:
    names = frame.attributes["names"]
    if len(names) != len(frame.vectors):  # The library keeps only the last of each name.
        raise InputError("Some columns of the data frame share a name. Use make.unique() in R.")
    check_shape(1, len(names))
    columns = [replace(_column(frame.vectors[name]), name=str(name)) for name in names]
    rows = frame.attributes["row.names"]
    size = abs(int(rows[1])) if np.ma.is_masked(rows) else len(rows)  # R stores 1:n as NA, -n.
    check_shape(size, len(names))
    if nested := [column.name for column in columns if len(column.codes) != size]:
        raise InputError(f"The column {quoted(nested)} holds a table or matrix. Flatten it in R.")
    return columns


def _column(vector: Any) -> RawColumn:
    if isinstance(vector, RawColumn):
        return vector
    if isinstance(vector, _Frame | dict):
        return RawColumn.from_values("", [], np.zeros(0, int))
    if isinstance(vector, list):
        vector = np.array([None if cell is None else str(cell) for cell in vector])
    codes, values = _coded(vector)
    return RawColumn.from_values("", values, codes)


def _coded(vector: Any) -> tuple[Any, list[Any]]:
    cells = np.ma.asarray(vector).ravel()
    codes, found = pd.factorize(cells.data, sort=True)
    values = found.tolist()
    if any(isinstance(value, bytes) for value in values):
        raise wrong_encoding("the encoding that it declares")
    return np.where(np.ma.getmaskarray(cells), -1, codes), values


def _factor(vector: Any, attributes: Attributes) -> RawColumn:
    codes, values = _coded(attributes["levels"])
    levels = [values[code] if code >= 0 else "" for code in codes]
    places = np.ma.asarray(vector).filled(0) - 1
    ordinal = "ordered" in attributes["class"]
    return RawColumn.from_values("", levels, places, sorted=True, ordinal=ordinal)


def _labelled(vector: Any, attributes: Attributes) -> RawColumn:
    """What the package haven makes of a column of SPSS or Stata."""
    codes, values = _coded(vector)
    labels = {}
    if (named := attributes.get("labels")) is not None:
        labels = dict(zip(named.values.tolist(), named[named.dims[0]].values.tolist(), strict=True))
    listed, span = list(attributes.get("na_values", ())), attributes.get("na_range")
    declared = [
        place
        for place, value in enumerate(values)
        if value in listed or (span is not None and span[0] <= value <= span[1])
    ]
    texts = [*(labels.get(value, "") for value in values), ""]
    return RawColumn.from_values("", values, codes, labels=texts, declared_missing=declared)


def _moments(unit: str, vector: Any, _: Attributes) -> RawColumn:
    codes, values = _coded(vector)
    texts = [str(np.datetime64(int(v), unit)) if np.isfinite(v) else str(v) for v in values]  # type: ignore[call-overload]
    return RawColumn.from_values("", texts, codes)


def _long_integers(vector: Any, _: Attributes) -> RawColumn:
    """The package bit64 keeps integers in the bytes of doubles, with the least one for NA."""
    return _column(np.ma.masked_equal(np.asarray(vector, np.float64).view(np.int64), -(2**63)))


def _checked(expand: Any, state: Any) -> Any:
    """R stores 1:n in a few bytes, whatever n is."""
    check_shape(int(state.value[0]), 1)
    return expand(state)


_CLASSES: dict[str | bytes, Any] = {
    "data.frame": _Frame,
    "factor": _factor,
    "haven_labelled": _labelled,
    "Date": partial(_moments, "D"),
    "POSIXct": partial(_moments, "s"),
    "integer64": _long_integers,
}
_COMPACT_FORMS = {
    name: partial(_checked, expand) if name.startswith(b"compact") else expand
    for name, expand in parser.DEFAULT_ALTREP_MAP.items()
}
