"""Excel, Parquet, SPSS and Stata files, each read by its own library."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.reading.grid import assemble
from marlr_core.reading.sheet import MAX_BYTES, RawColumn, Sheet, check_shape, narrow

# A workbook's XML takes some ten times the bytes of the same table as text.
_MAX_UNPACKED_BYTES = 5 * MAX_BYTES


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Each library has its own exceptions for a damaged file, and they share no base."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The file can't be read as {kind}: {error}. It may be damaged, cut short or locked "
            "with a password. Save it again, or as CSV."
        ) from None


def read_excel(data: bytes, name: str | None, header: bool | None, markers: Iterable[str]) -> Sheet:
    from python_calamine import CalamineWorkbook

    with _reading("an Excel workbook"):
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_workbook(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = tuple(book.sheet_names)
        if name is not None and name not in names:
            raise InputError(f"There is no sheet {quoted([name])}. The sheets are {quoted(names)}.")
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        sheets = map(load, names if name is None else [name])
        chosen = next((sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1), None)
        chosen = chosen or load(name or names[0])
        cells = chosen.to_python()
    if not cells:
        raise InputError(f"The sheet {quoted([chosen.name])} is empty.")
    rows = ([_text(cell) for cell in row] for row in cells)
    sheet = assemble(enumerate(rows, start=1), header, markers)
    if len(names) > 1:
        sheet.notes.insert(0, f"Read the sheet {quoted([chosen.name])}, one of {len(names)}.")
    return replace(sheet, sheet_names=names)


def _check_workbook(data: bytes) -> None:
    """Refuse by the stated sizes, before unpacking. One stray far cell makes a sheet huge."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(
                f"The workbook unpacks to more than {_MAX_UNPACKED_BYTES >> 20:,} MB. "
                "Save the sheet to test as CSV."
            )
        for name in archive.namelist():
            with archive.open(name) as part:
                span = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if span:
                columns = sum((code - 64) * 26**place for place, code in enumerate(span[1][::-1]))
                check_shape(int(span[2]), columns)


def read_parquet(data: bytes) -> Sheet:
    import pyarrow.parquet as pq

    with _reading("Parquet"):
        file = pq.ParquetFile(io.BytesIO(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = pq.read_table(io.BytesIO(data), read_dictionary=file.schema_arrow.names)
    columns = []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
            texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
            cells = pa.chunked_array([texts], pa.string())
        with _reading(f"Parquet, in the column {quoted([name])}"):
            columns.append(RawColumn.from_cells(name, cells))
    return Sheet(columns)


def read_labelled(data: bytes, kind: str) -> Sheet:
    """SPSS or Stata. Declared missing codes stay visible, so that the user can keep one."""
    import pyreadstat

    read = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
    with _reading(f"a file of {kind}"):
        _, about = read(io.BytesIO(data), metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns or 0)
        frame, about = read(io.BytesIO(data), user_missing=True)
    return Sheet([_labelled_column(name, frame[name], about) for name in about.column_names])


def _labelled_column(name: str, cells: "pd.Series[Any]", about: Any) -> RawColumn:
    labels = about.variable_value_labels.get(name, {})
    ranges = about.missing_ranges.get(name, [])
    tags = about.missing_user_values.get(name, [])
    codes, found = pd.factorize(cells, sort=True)
    values = found.tolist()
    if about.readstat_variable_types[name] == "float":  # Four bytes: 2.19, not 2.1900000572.
        values = [float(str(np.float32(v))) if isinstance(v, float) else v for v in values]
    texts = [
        labels.get(value) or (f".{value}" if value in tags else _text(value)) for value in values
    ]
    declared = tuple(
        text
        for value, text in zip(values, texts, strict=True)
        if value in tags or any(span["lo"] <= value <= span["hi"] for span in ranges)
    )
    codes = narrow(np.where(codes < 0, len(texts), codes), len(texts) + 1)
    return RawColumn(name, pa.array([*texts, ""]), codes, declared, ordered=bool(labels))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    # Fifteen digits are what a spreadsheet shows: 0.1 + 0.2 and 0.3 are one level.
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
    return str(cell)
