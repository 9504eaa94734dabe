"""Values that may be misjudged: levels that look like missing codes, and the reverse."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from marlr_core.arrays import Floats
from marlr_core.phrases import counted, quoted
from marlr_core.reading.cells import Column
from marlr_core.reading.markers import might_be_marker

_CODES = [8, 9, 9.9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999, 999999]
_CODES += [99.9, 99.99, 999.9, 999.99, 9999.9]
_CODES += [-1, -2, -3, -7, -8, -9, -66, -77, -88, -97, -98, -99, -999, -9999, -99.9, -999.9]
_MOST_WORDS = 1000
_STRAY_WORDS = 3


@dataclass(frozen=True)
class Suspect:
    """`is_missing` tells how the value is read now. `doubt` says what else it may be."""

    column: str
    value: str
    rows: int
    is_missing: bool
    doubt: str

    @property
    def sentence(self) -> str:
        return (
            f"{quoted([self.value])} in {quoted([self.column])} ({counted(self.rows, 'row')}) is "
            f"read as {'missing' if self.is_missing else 'a value'}, but {self.doubt}."
        )


def find_suspects(column: Column) -> list[Suspect]:
    rows = column.cases()
    is_word = np.isnan(column.numbers)
    words = np.flatnonzero(is_word & ~column.is_set)
    strays = len(words) <= _STRAY_WORDS and (~is_word).sum() > 4 * _STRAY_WORDS
    commonest = words[np.argsort(-rows[words], kind="stable")[:_MOST_WORDS]]
    places = [
        place for place in commonest if strays or might_be_marker(column.levels[place].as_py())
    ]
    places += list(np.flatnonzero(np.isin(column.numbers, sentinels(column.numbers[~is_word]))))
    suspects = [
        Suspect(
            column.name,
            column.levels[place].as_py(),
            int(rows[place]),
            is_missing=False,
            doubt="may be a code for missing",
        )
        for place in places
    ]
    for marker, times in column.markers.items():
        if doubt := _doubt_about(marker, column):
            suspects.append(Suspect(column.name, marker, times, is_missing=True, doubt=doubt))
    return suspects


def sentinels(numbers: Floats) -> Floats:
    """The customary codes, such as -9 and 999, that lie apart from the column's other values."""
    is_code = np.isin(numbers, _CODES)
    others, codes = numbers[~is_code], np.sort(numbers[is_code])
    if len(others) == 0:
        return codes[:0]
    gap = max(1, np.ptp(others) / 5)
    top, high = others.max(), codes[codes > others.max()]
    while len(high) and high[0] - top <= gap:  # The 8 and 9 of a scale that runs up to them.
        top, high = high[0], high[1:]
    low = codes[codes < min(0, others.min())]
    is_balanced = np.array_equal(np.sort(numbers), np.sort(-numbers))  # A scale from -2 to 2.
    if others.min() < 0 or is_balanced:
        low = low[others.min() - low > max(gap, others.max())]
    return np.concatenate([low, high[high > 0]])


def _doubt_about(marker: str, column: Column) -> str | None:
    if re.fullmatch(r"n/a|not applicable|inapplicable", marker, re.IGNORECASE):
        return "may mean that the question did not apply, which is an answer"
    if marker in ("NA", "Na") and len(column.levels) > 1:
        alike = "^[A-Z]{2}$" if marker == "NA" else "^[A-Z][a-z]?$"
        if pc.match_substring_regex(column.levels, alike).true_count >= 0.8 * len(column.levels):
            return "may be a code like the column's others"
    return None
