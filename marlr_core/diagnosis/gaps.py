"""Which cells are missing together. A partly recorded cell counts as missing."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from marlr_core.arrays import Bools, Floats, Ints
from marlr_core.diagnosis.sample import Sample

# Two gaps go together from this correlation on, if so many cases share them and chance can't do it.
_LEAST_CORRELATION, _FEWEST_SHARED, _LEAST_Z = 0.5, 4, 5
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Patterns:
    """`missing[p, i]`: the `cases[p]` cases of pattern p lack `columns[i]`.

    The `columns` are those with a gap of either kind, most missing first. Patterns that begin
    alike are neighbours.
    """

    columns: tuple[str, ...]
    missing: Bools
    not_asked: Bools
    cases: Floats


class Combination(NamedTuple):
    """So many cases lack these columns and no others."""

    columns: tuple[str, ...]
    cases: int


class Together(NamedTuple):
    """Columns that go missing together. Of the cases that lack any, so many lack all."""

    columns: tuple[str, ...]
    lack_all: int
    lack_any: int


def find_patterns(sample: Sample) -> Patterns:
    amounts = {
        name: (sample.cases(sample[name].missing), sample.cases(sample[name].not_asked))
        for name in sample.studied
    }
    names = sorted((n for n in amounts if any(amounts[n])), key=amounts.__getitem__, reverse=True)
    missing, not_asked = [sample[n].missing for n in names], [sample[n].not_asked for n in names]
    keys = [mask for pair in zip(missing, not_asked, strict=True) for mask in pair if mask.any()]
    example, pattern = row_kinds([~key for key in keys], len(sample.counts))
    cases = np.bincount(pattern, sample.counts).astype(np.float64)
    example = example[cases > 0]

    def by_pattern(masks: list[Bools]) -> Bools:
        return np.array([mask[example] for mask in masks], bool).reshape(-1, len(example)).T

    return Patterns(tuple(names), by_pattern(missing), by_pattern(not_asked), cases[cases > 0])


def row_kinds(masks: list[Bools], rows: int) -> tuple[Ints, Ints]:
    """A row of each distinct kind, in the order of a dictionary, and each row's kind."""
    packed = np.zeros((len(masks) // 8 + 1, rows), np.uint8)
    for place, mask in enumerate(masks):
        packed[place // 8] |= mask.view(np.uint8) << np.uint8(7 - place % 8)
    order = np.lexsort(packed[::-1])
    ordered = packed[:, order]
    is_new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0))
    kinds = np.empty(rows, np.int64)
    kinds[order] = np.cumsum(is_new) - 1
    return order[is_new], kinds


def commonest(patterns: Patterns, most: int) -> tuple[tuple[Combination, ...], int]:
    """The commonest combinations of missing columns, and how many there are in all."""
    example, kinds = row_kinds(list(patterns.missing.T), len(patterns.cases))
    missing = patterns.missing[example]
    cases = np.bincount(kinds, patterns.cases) * missing.any(axis=1)
    size, names = int(np.count_nonzero(cases)), np.array(patterns.columns, object)
    first = np.argsort(-cases, kind="stable")[: min(most, size)]
    return tuple(Combination(tuple(names[missing[k]]), round(cases[k])) for k in first), size


def missing_together(patterns: Patterns) -> tuple[Together, ...]:
    """Groups in which every two gaps are correlated among the cases who were asked both."""
    size = len(patterns.columns)
    if size < 2:
        return ()
    both, lacks, asked = np.zeros((3, size, size))
    for start in range(0, len(patterns.cases), _ROWS_AT_ONCE):
        part = np.s_[start : start + _ROWS_AT_ONCE]
        gap, ask = patterns.missing[part].astype(float), 1.0 - patterns.not_asked[part]
        cases = patterns.cases[part]
        both += (gap.T * cases) @ gap
        lacks += (gap.T * cases) @ ask
        asked += (ask.T * cases) @ ask
    spread = lacks * (asked - lacks)
    correlation = (asked * both - lacks * lacks.T) / np.sqrt(np.maximum(spread * spread.T, 1))
    correlation *= (both >= _FEWEST_SHARED) & (correlation * np.sqrt(asked) >= _LEAST_Z)
    tree = linkage(squareform(np.maximum(1 - correlation, 0), checks=False), "complete")
    labels = fcluster(tree, 1 - _LEAST_CORRELATION, "distance")
    groups = [
        Together(
            tuple(patterns.columns[i] for i in members),
            int(patterns.cases @ patterns.missing[:, members].all(axis=1)),
            int(patterns.cases @ patterns.missing[:, members].any(axis=1)),
        )
        for label in np.unique(labels)
        if len(members := np.flatnonzero(labels == label)) > 1
    ]
    return tuple(sorted(groups, key=lambda group: -group.lack_all))
