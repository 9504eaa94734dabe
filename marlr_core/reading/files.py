"""Read a file into columns of levels, with a record of every guess and recode."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.reading import formats
from marlr_core.reading.cells import Column, clean_column
from marlr_core.reading.delimited import read_delimited
from marlr_core.reading.numbers import shows_decimal_comma
from marlr_core.reading.sheet import MAX_BYTES, RawColumn, Sheet, check_size

_AMBIGUOUS_NUMBER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `missing_in` and `keep_in` hold (column, spelling) pairs."""

    missing: tuple[str, ...] = ()
    missing_in: tuple[tuple[str, str], ...] = ()
    keep_in: tuple[tuple[str, str], ...] = ()
    keep_case: tuple[str, ...] = ()
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class Contents:
    """Every row and column of a file. `notes` say what was guessed or skipped on the way."""

    columns: tuple[Column, ...]
    notes: tuple[str, ...]
    sheet_names: tuple[str, ...]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def n_rows(self) -> int:
        return len(self.columns[0].codes)

    def __getitem__(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {column.name: column.to_series() for column in self.columns}, copy=False
        )


def read_table(
    path: str | os.PathLike[str],
    missing: Iterable[object] = (),
    *,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read delimited text, Excel, Parquet, SPSS or Stata, and keep every row and column.

    Blank, ?, NA, N/A, #N/A, NaN, NULL and a full stop are missing in any case; `missing` adds
    more spellings. Numbers come back as numbers and words as categories. `header` (is the first
    row the names?), `decimal` ("." or ",") and `sheet` overrule what is guessed.
    """
    markers = (missing,) if isinstance(missing, str) else tuple(map(str, missing))
    options = ReadOptions(missing=markers, header=header, decimal=decimal, sheet=sheet)
    return parse_table(read_bytes(path), Path(path).name, options).to_frame()


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        check_size(Path(path).stat().st_size)
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)  # A pipe states no size.
    except OSError as error:
        raise InputError(f"Can't open {os.fspath(path)}: {error.strerror}.") from None


def parse_table(data: bytes, filename: str, options: ReadOptions) -> Contents:
    """Read a file that is held in memory."""
    check_size(len(data))
    if options.decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark must be "." or ",", not {options.decimal!r}.')
    sheet = _read_sheet(data, filename, options)
    if not sheet.columns or len(sheet.columns[0].codes) == 0:
        raise InputError("The file has column names but no rows of data.")
    notes = list(sheet.notes)
    raw = _name_columns(sheet.columns, notes)
    stated = [*options.keep_case, *(name for name, _ in options.missing_in + options.keep_in)]
    check_columns(stated, [column.name for column in raw])

    columns = tuple(
        clean_column(
            column,
            missing=[*options.missing, *_for_column(options.missing_in, column.name)],
            kept=_for_column(options.keep_in, column.name),
            decimal_comma=decimal_comma,
            keep_case=column.name in options.keep_case,
        )
        for column, decimal_comma in zip(
            raw, _decimal_commas(raw, sheet.separator, options.decimal, notes), strict=True
        )
    )
    return Contents(columns, tuple(notes), sheet.sheet_names)


def check_columns(stated: Iterable[str], names: Sequence[str], where: str = "file") -> None:
    if unknown := [name for name in dict.fromkeys(stated) if name not in names]:
        raise InputError(
            f"The {where} has no column {quoted(unknown)}. Its columns are {quoted(names, 40)}."
        )


def _for_column(pairs: Iterable[tuple[str, str]], name: str) -> list[str]:
    return [text for column, text in pairs if column == name]


def _read_sheet(data: bytes, filename: str, options: ReadOptions) -> Sheet:
    markers = [*options.missing, *(text for _, text in options.missing_in)]
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return formats.read_excel(data, options.sheet, options.header, markers)
    if options.sheet is not None:
        raise InputError("A sheet was named, but the file is not an Excel workbook.")
    if not data:
        raise InputError("The file is empty.")
    match Path(filename).suffix.lower():
        case ".parquet" | ".pq":
            return formats.read_parquet(data)
        case ".sav" | ".zsav":
            return formats.read_labelled(data, "SPSS")
        case ".dta":
            return formats.read_labelled(data, "Stata")
    return read_delimited(data, options.header, markers)


def _name_columns(columns: Sequence[RawColumn], notes: list[str]) -> list[RawColumn]:
    """Give every column a name of its own, on one line."""
    given = [" ".join(unicodedata.normalize("NFC", column.name).split()) for column in columns]
    taken, named = set(given), dict[str, RawColumn]()
    for place, (column, name) in enumerate(zip(columns, given, strict=True), start=1):
        if not name or name in named:
            new = f"{name} ({place})" if name else f"col{place}"
            while new in taken:
                new += "_"
            if name:
                notes.append(
                    f"A second column is named {quoted([name])}: it is {quoted([new])} here."
                )
            name = new
            taken.add(new)
        named[name] = replace(column, name=name)
    return list(named.values())


def _decimal_commas(
    columns: Sequence[RawColumn], separator: str | None, stated: str | None, notes: list[str]
) -> list[bool]:
    """For each column, whether 1,234 is a little over one. Its own other values decide first."""
    if stated is not None:
        return [stated == ","] * len(columns)
    texts = [pc.utf8_trim_whitespace(column.texts[:10_000]) for column in columns]
    own = [shows_decimal_comma([some]) for some in texts]
    shown = {verdict for verdict in own if verdict is not None}
    commas = []
    for column, some, comma in zip(columns, texts, own, strict=True):
        if comma is None:
            unclear = some.filter(pc.match_substring_regex(some, _AMBIGUOUS_NUMBER))
            example = unclear[0].as_py() if len(unclear) else ""
            if separator is not None and len(shown) == 1:
                comma = True in shown
            else:
                comma = separator == ";" and "," in example
            if example and ("," in example or comma or (separator == ";" and not shown)):
                role = "the decimal mark" if ("," in example) == comma else "a thousands mark"
                notes.append(
                    f"In {quoted([column.name])}, the mark in {example} was read as {role}. "
                    "State the decimal mark if that is wrong."
                )
        commas.append(comma)
    return commas
