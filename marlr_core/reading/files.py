"""Read a file into columns of levels, with a record of every guess and recode."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc

from marlr_core.doubts import Answer, Doubt
from marlr_core.errors import InputError
from marlr_core.phrases import counted, quoted
from marlr_core.reading import formats
from marlr_core.reading.cells import Column, clean_column
from marlr_core.reading.delimited import read_delimited
from marlr_core.reading.numbers import shows_decimal_comma
from marlr_core.reading.options import ReadOptions as ReadOptions
from marlr_core.reading.sheet import MAX_BYTES, RawColumn, Sheet, check_size
from marlr_core.reading.suspects import find_suspects

_AMBIGUOUS_NUMBER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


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

    @cached_property
    def doubts(self) -> tuple[Doubt, ...]:
        """The open questions, which a user should see before any result."""
        return tuple(
            Doubt(
                found.sentence,
                (
                    Answer("Keep it as a value", {"keep_in": ((found.column, found.value),)})
                    if found.is_missing
                    else Answer("Read as missing", {"missing_in": ((found.column, found.value),)}),
                ),
                found.column,
            )
            for column in self.columns
            for found in find_suspects(column)
        )

    def recodes(self, most: int | None = None) -> list[str]:
        """Which spellings were read as missing or merged. A sentence names at `most` columns."""
        columns_with: dict[str, dict[str, int]] = {}
        for column in self.columns:
            for marker, cells in column.markers.items():
                columns_with.setdefault(marker, {})[column.name] = cells
        sentences = [
            f"Read {quoted([marker]) if marker else 'a blank'} as missing: "
            f"{counted(sum(found.values()), 'cell')} in {quoted(list(found), most or len(found))}."
            for marker, found in columns_with.items()
        ]
        for column in self.columns:
            if pairs := [f"{quoted([text])} into {quoted([to])}" for text, to in column.merged]:
                sentences.append(f"In {quoted([column.name])}, merged {', '.join(pairs)}.")
        return sentences

    def to_frame(self) -> pd.DataFrame:
        """Numbers, categories and dates. `attrs["marlr"]` holds the `notes` and `weight_by`."""
        frame = pd.DataFrame(
            {column.name: column.to_series() for column in self.columns}, copy=False
        )
        notes = [*self.notes, *(doubt.sentence for doubt in self.doubts)]
        frame.attrs["marlr"] = {"notes": notes, "weight_by": None}
        return frame


def read_table(
    path: str | os.PathLike[str],
    missing: Iterable[object] = (),
    *,
    missing_in: Mapping[str, object] | None = None,
    keep: Mapping[str, object] | None = None,
    keep_case: Iterable[str] = (),
    as_text: Iterable[str] = (),
    header: bool | None = None,
    header_row: int | None = None,
    skip_rows: Iterable[int] = (),
    keep_rows: Iterable[int] = (),
    blank_rows: bool | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a data file, and keep every row and column.

    Blank, ?, NA, N/A, #N/A, NaN, NULL and a full stop are missing in any case. `missing` adds
    values for all columns; `missing_in` and `keep` map a column to values that are missing, or
    are not, in it. The other options overrule a guess, and count rows from 1.
    `attrs["marlr"]["notes"]` of the result lists the guesses and the open questions.
    """
    if isinstance(skip_rows, int) or isinstance(keep_rows, int):  # To pandas, 2 means two rows.
        raise InputError("Give skip_rows and keep_rows as lists of row numbers, such as [2, 3].")
    options = ReadOptions(
        missing=_texts(missing),
        missing_in=_pairs(missing_in),
        keep_in=_pairs(keep),
        keep_case=_texts(keep_case),
        as_text=_texts(as_text),
        header=header,
        header_row=header_row,
        skip_rows=tuple(skip_rows),
        keep_rows=tuple(keep_rows),
        blank_rows=blank_rows,
        decimal=decimal,
        separator=separator,
        encoding=encoding,
        sheet=sheet,
    )
    return parse_table(read_bytes(path), Path(path).name, options).to_frame()


def _texts(values: object) -> tuple[str, ...]:
    """One value or several, as text."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values if several else [values]))  # type: ignore[arg-type]


def _pairs(by_column: Mapping[str, object] | None) -> tuple[tuple[str, str], ...]:
    if not isinstance(by_column, Mapping | None):
        raise InputError('Give missing_in and keep by column, as in {"age": [-9, 999]}.')
    items = (by_column or {}).items()
    return tuple((str(name), text) for name, values in items for text in _texts(values))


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
