"""Few levels from many: numbers and dates by quantiles, words by how common they are."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from marlr_core.analysis.kinds import Kind, amounts
from marlr_core.arrays import Floats, Ints
from marlr_core.reading.cells import Column, cell_of, members
from marlr_core.reading.numbers import parse_numbers

_OTHER = "(other)"
_MOST_WORDS_KEPT = 12


def bin_column(column: Column, kind: Kind, bins: int, weights: Floats | None) -> Column:
    """A word among numbers, such as "not applicable", stays a level beside the bins."""
    cases = column.cases(weights)
    values = _times(column) if kind is Kind.DATES else amounts(column)
    known = np.flatnonzero(~np.isnan(values))
    words = np.flatnonzero(np.isnan(values) & ~column.is_set)
    if len(known) <= len(words):
        return _pool(column, cases, bins)

    known = known[np.argsort(values[known], kind="stable")]
    ends = quantile_ends(cases[known], bins)
    labels = [
        _span(column.levels[known[start]].as_py(), column.levels[known[end - 1]].as_py())
        for start, end in zip([0, *ends[:-1]], ends, strict=True)
    ]
    tops = values[known[ends - 1]][:-1]
    recode = np.searchsorted(tops, values)
    places = {label: place for place, label in enumerate(labels)}
    if len(words) > _MOST_WORDS_KEPT:
        recode[words] = places.setdefault(_OTHER, len(places))
        words = words[:0]
    for place in [*words, *np.flatnonzero(column.is_set)]:
        cell = members(column.levels[place].as_py())
        numbers = parse_numbers(pa.array(cell)) if len(cell) > 1 else [np.nan]
        label = cell_of(
            [
                word if np.isnan(number) else labels[np.searchsorted(tops, number)]
                for word, number in zip(cell, numbers, strict=True)
            ]
        )
        recode[place] = places.setdefault(label, len(places))
    return column.recoded(recode, list(places))


def quantile_ends(cases: Floats, bins: int) -> Ints:
    """Where each bin ends among sorted values.

    Each bin takes an equal share of what is left, so that a value which most cases share (often
    zero) fills one bin and does not swallow the others.
    """
    below = np.concatenate([[0], np.cumsum(cases)])
    ends = [0]
    for left in range(min(bins, len(cases)), 1, -1):
        start = ends[-1]
        target = below[start] + (below[-1] - below[start]) / left
        allowed = below[start + 1 : len(below) - left + 1]
        ends.append(start + 1 + int(np.abs(allowed - target).argmin()))
    return np.array([*ends[1:], len(cases)])


def _pool(column: Column, cases: Floats, bins: int) -> Column:
    single = np.flatnonzero(~column.is_set)
    common = single[np.argsort(-cases[single], kind="stable")[: bins - 1]]
    kept = column.levels.take(common).to_pylist()
    places = {label: place for place, label in enumerate(dict.fromkeys([*kept, _OTHER]))}
    recode = np.full(len(cases), places[_OTHER])
    recode[common] = np.arange(len(common))
    for place in np.flatnonzero(column.is_set):
        cell = members(column.levels[place].as_py())
        label = cell_of([word if word in kept else _OTHER for word in cell])
        recode[place] = places.setdefault(label, len(places))
    return column.recoded(recode, list(places))


def _times(column: Column) -> Floats:
    """Seconds, in whichever order of day and month fits more of the values."""
    texts = column.levels.to_pandas()
    example = texts[len(texts) // 2]
    orders = [False] if example[:4].isdecimal() else [True, False]
    with warnings.catch_warnings(action="ignore"):  # pandas objects to the order that fails.
        forms = [guess_datetime_format(example, dayfirst=order) or "%H:%M" for order in orders]
    readings = (pd.to_datetime(texts, format=each, errors="coerce", utc=True) for each in forms)
    times = max(readings, key=lambda reading: reading.count())
    seconds: Floats = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return seconds


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
