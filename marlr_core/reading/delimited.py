"""Delimited text: its separator and quotes, and its rows with their line numbers."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import charset_normalizer

from marlr_core.errors import InputError
from marlr_core.reading.grid import NumberedRow, assemble
from marlr_core.reading.layout import HEAD_ROWS, usual_width
from marlr_core.reading.sheet import Sheet, check_shape

# On a tie the earlier wins: a comma beside semicolons is a decimal mark.
_SEPARATORS = "\t;,|"
_SAMPLE_BYTES = 2**17
_NOT_A_TABLE = (
    "The file is not a table that marlr reads. "
    "Save it as CSV (UTF-8), Excel, Parquet, SPSS (.sav) or Stata (.dta)."
)


def read_delimited(data: bytes, header: bool | None, markers: Iterable[str]) -> Sheet:
    data = _as_utf8(data)
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    controls = len(re.findall(r"[\x00-\x08\x0e-\x19]", sample))
    if controls * 20 > len(sample) or re.match(
        r'\s*(%PDF|<\?xml|<!DOC|<html|\[?\s*\{\s*")', sample
    ):
        raise InputError(_NOT_A_TABLE)

    stated = re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', sample, re.IGNORECASE)
    if stated:
        data = data[len(stated[0].encode()) :]
    quote = _quote_mark(sample)
    separator = stated[1] if stated else _separator(sample, quote)
    check_shape(
        1, re.split("[\r\n]", sample)[0].count(separator)
    )  # Before any endless row is split.
    if separator != " ":  # The csv module takes spaces before a quoted cell, but not after.
        data = re.sub(f"{quote} +(?=[{re.escape(separator)}\r\n])".encode(), quote.encode(), data)
    return replace(assemble(_rows(data, separator, quote), header, markers), separator=separator)


def _as_utf8(data: bytes) -> bytes:
    # The library judges samples as prose, and takes a table full of £ and ? for noise.
    text = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=10, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None:
        raise InputError(_NOT_A_TABLE)
    return str(text).encode()


def _quote_mark(sample: str) -> str:
    """The apostrophe only where it wraps more whole cells than the double quote does."""

    def wrapped(mark: str) -> int:
        return len(
            re.findall(rf"(?m)(?:^|[,;\t|]) ?{mark}[^{mark}\n]*{mark}(?=[,;\t|\r]|$)", sample)
        )

    return "'" if wrapped("'") > max(wrapped('"'), 1) else '"'


def _separator(sample: str, quote: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def agreement(separator: str, fewest: int = 2) -> float:
        lines = io.StringIO(sample, newline="")
        reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
        rows = [row for row in islice(reader, HEAD_ROWS) if "".join(row).strip()]
        width = usual_width([row for row in rows if len(row) >= fewest])
        return sum(len(row) == width for row in rows) / max(len(rows), 1)

    sample = re.sub(r"\{[^{}\n,;\t]*\}", "set", sample)  # A set's bars separate nothing.
    best = max(_SEPARATORS, key=agreement)
    if agreement(best) >= 0.5:
        return best
    if agreement(" ", fewest=3) >= 0.75 and not agreement(best):
        return " "  # R's write.table.
    return best if best in sample.lstrip().partition("\n")[0] else ","


def _rows(data: bytes, separator: str, quote: str) -> Iterator[NumberedRow]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = csv.reader(
        lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line:,} can't be split into cells ({error}). Look for a quote ({quote}) that "
            "is not closed, or that is not doubled inside a quoted text."
        ) from None
