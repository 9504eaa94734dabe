"""Which cells are missing together, and for whom.

A cell that holds a set of levels is incomplete, and counts here as missing.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marlr_core.arrays import Bools, Floats, Ints
from marlr_core.errors import InputError
from marlr_core.table.coding import case_counts, code_column, variable_names

_NAMES_IN_A_LABEL = 4


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct patterns, commonest first. `missing[p, i]`: pattern p lacks column i."""

    columns: tuple[str, ...]
    missing: Bools
    cases: Floats

    @property
    def n(self) -> float:
        return float(self.cases.sum())

    def rates(self, first: int = 0) -> Floats:
        """The share missing in each column, among the patterns from `first` on."""
        cases = self.cases[first:]
        return np.array([cases[lacks].sum() / cases.sum() for lacks in self.missing[first:].T])

    def label(self, pattern: int) -> str:
        names = [self.columns[index] for index in np.flatnonzero(self.missing[pattern])]
        if len(names) > _NAMES_IN_A_LABEL:
            shown = _NAMES_IN_A_LABEL - 1
            return f"{', '.join(names[:shown])} and {len(names) - shown} more"
        return ", ".join(names) or "nothing"

    def commonest(self, limit: int = 10) -> pd.DataFrame:
        """The commonest combinations of missing columns, complete cases apart."""
        chosen = np.flatnonzero(self.missing.any(axis=1))[:limit]
        return pd.DataFrame(
            {
                "missing": [self.label(int(pattern)) for pattern in chosen],
                "cases": self.cases[chosen],
                "share": self.cases[chosen] / self.n,
            }
        )

    @property
    def sentence(self) -> str:
        incomplete = self.missing.any(axis=1)
        if not incomplete.any():
            return "No case has a missing value."
        cases, kinds = self.cases[incomplete].sum(), int(incomplete.sum())
        return (
            f"{cases:,.0f} of {self.n:,.0f} cases ({cases / self.n:.1%}) lack something, in "
            f"{kinds:,} {'pattern' if kinds == 1 else 'patterns'}. Values are missing in "
            f"{self.missing.any(axis=0).sum()} of {len(self.columns)} columns."
        )


@dataclass(frozen=True, eq=False)
class MissingRates:
    """`rates[i, k]`: the share missing in `columns[i]` among the cases of group k.

    The columns whose rates differ most between the recorded levels come first.
    """

    by: str
    groups: tuple[str, ...]
    cases: Floats
    columns: tuple[str, ...]
    rates: Floats


@dataclass(frozen=True, eq=False)
class _Column:
    levels: tuple[str, ...]
    positions: Ints
    level_at: Ints  # For each distinct cell; one past the last level where it is missing.

    @property
    def groups(self) -> Ints:
        return self.level_at[self.positions]

    @property
    def missing(self) -> Bools:
        return np.equal(self.level_at, len(self.levels))[self.positions]


def find_patterns(frame: pd.DataFrame, counts: Hashable | None = None) -> Patterns:
    columns, weights = _read(frame, counts)
    missing = np.stack([column.missing for column in columns.values()], axis=1)
    packed = np.packbits(missing, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, example, pattern = np.unique(keys, return_index=True, return_inverse=True)
    cases = np.bincount(pattern, weights).astype(np.float64)
    order = np.argsort(-cases, kind="stable")
    return Patterns(tuple(columns), missing[example[order]], cases[order])


def missing_rates(frame: pd.DataFrame, by: str, counts: Hashable | None = None) -> MissingRates:
    """How often each other column is missing, at each level of `by`."""
    columns, weights = _read(frame, counts)
    if by not in columns:
        raise InputError(f"There is no column {by!r} to group the cases by.")
    grouping = columns.pop(by)
    groups = grouping.groups
    cases = np.bincount(groups, weights).astype(np.float64)
    used = np.flatnonzero(cases)
    rates = {
        name: np.bincount(groups, weights * column.missing)[used] / cases[used]
        for name, column in columns.items()
        if column.missing.any()
    }

    def unevenness(name: str) -> float:
        recorded = cases[used] * (used < len(grouping.levels))
        overall = recorded @ rates[name] / (recorded.sum() or 1)
        return float(recorded @ (rates[name] - overall) ** 2)

    names = sorted(rates, key=unevenness, reverse=True)
    labels = (*grouping.levels, "(missing)")
    table = np.array([rates[name] for name in names]).reshape(len(names), len(used))
    return MissingRates(by, tuple(labels[k] for k in used), cases[used], tuple(names), table)


def most_telling_column(frame: pd.DataFrame, counts: Hashable | None = None) -> str:
    """The column whose recorded levels say most about how many values a case lacks."""
    columns, weights = _read(frame, counts)
    holes = sum((column.missing for column in columns.values()), np.zeros(len(weights)))

    def evidence(name: str) -> float:
        recorded = ~columns[name].missing
        others, groups, own = holes[recorded], columns[name].groups[recorded], weights[recorded]
        if not others.size or np.ptp(others) == 0:
            return -np.inf
        others -= np.average(others, weights=own)
        cases, totals = np.bincount(groups, own), np.bincount(groups, own * others)
        between = (totals[cases > 0] ** 2 / cases[cases > 0]).sum()
        chi_square = between / np.average(others**2, weights=own)
        freedom = max(1, int(np.count_nonzero(cases)) - 1)
        return float((chi_square - freedom) / np.sqrt(freedom))

    return max(columns, key=evidence)


def _read(frame: pd.DataFrame, counts: Hashable | None) -> tuple[dict[str, _Column], Floats]:
    names = variable_names(frame, counts)
    weights = np.ones(len(frame)) if counts is None else case_counts(frame[counts])
    if not weights.any():
        raise InputError("The table has no cases.")
    if not weights.all():
        frame, weights = frame[weights > 0], weights[weights > 0]
    cells = {str(label): column for label, column in frame.items()}
    return {name: _column(name, cells[name]) for name in names}, weights


def _column(name: str, cells: pd.Series) -> _Column:
    levels, positions, sets = code_column(name, cells, None)
    level_at = np.where(np.bitwise_count(sets) == 1, np.bitwise_count(sets - 1), len(levels))
    level_at[-1] = len(levels)  # Blank cells, which a column of one level would otherwise hide.
    return _Column(levels, positions, level_at.astype(np.int64))
