"""G² tests of conditional independence on a complete, weighted table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from marlr_core.arrays import Codes, Floats, Indices, Ints
from marlr_core.kernels import kernel
from marlr_core.networks.sampling import table_rows


@dataclass(frozen=True, eq=False)
class Cases:
    """`codes` has a row per column, with values below its entry in `sizes`."""

    codes: Codes
    sizes: Ints
    weights: Floats

    def cells(self, columns: Sequence[int]) -> Ints:
        """Each case's position in the flattened table of `columns`."""
        position = table_rows([self.codes[c] for c in columns], self.sizes[list(columns)].tolist())
        return position if columns else np.zeros(len(self.weights), dtype=np.int64)

    def table(self, columns: Sequence[int]) -> Floats:
        shape = self.sizes[list(columns)].tolist()
        totals = np.bincount(self.cells(columns), self.weights, math.prod(shape))
        return totals.astype(np.float64, copy=False).reshape(shape)

    def dependence(
        self, child: int, given: Sequence[int], candidates: Ints
    ) -> tuple[Floats, Floats]:
        """G² for `child` against each candidate given `given`, and its degrees of freedom.

        The degrees of freedom count only the levels that occur within each stratum.
        """
        n_strata = math.prod(self.sizes[column] for column in given)
        statistics = np.empty((2, len(candidates)))
        _g_squared(
            np.array([*given, child]), n_strata, self.codes, self.sizes, self.weights,
            *self._uncommon, candidates, statistics,
        )  # fmt: skip
        return statistics[0], statistics[1]

    @cached_property
    def _uncommon(self) -> tuple[Ints, Ints, Indices]:
        """Each column's commonest code, and the cases with another: only those need counting."""
        commonest, starts = np.empty(len(self.codes), int), np.zeros(len(self.codes) + 1, int)
        cases = np.empty(self.codes.size + 1, np.uint32)
        _find_uncommon(self.codes, commonest, starts, cases)
        return commonest, starts, cases


@kernel
def _find_uncommon(codes: Codes, commonest: Ints, starts: Ints, cases: Indices) -> None:
    for position, column in enumerate(codes):
        tally, best = np.zeros(256, np.int64), 0
        for case in range(0, len(column), 1 + len(column) // 200):  # A rough mode will do.
            tally[column[case]] += 1
            best = column[case] if tally[column[case]] > tally[best] else best
        stop = starts[position]
        for case in range(len(column)):
            cases[stop] = case
            stop += column[case] != best
        commonest[position], starts[position + 1] = best, stop


@kernel
def _g_squared(
    members: Ints,
    n_strata: int,
    codes: Codes,
    sizes: Ints,
    weights: Floats,
    commonest: Ints,
    starts: Ints,
    uncommon: Indices,
    candidates: Ints,
    statistics: Floats,
) -> None:
    n_levels, cells = sizes[members[-1]], np.zeros(len(weights), np.uint32)
    for member in members:
        column, width = codes[member], sizes[member]
        for case in range(len(cells)):
            cells[case] = cells[case] * width + column[case]
    family = np.zeros(n_strata * n_levels)
    for case in range(len(cells)):
        family[cells[case]] += weights[case]
    for position, candidate in enumerate(candidates):
        column, width = codes[candidate], sizes[candidate]
        table = np.zeros(len(family) * width)
        for case in uncommon[starts[candidate] : starts[candidate + 1]]:
            table[np.uint32(cells[case] * width + column[case])] += weights[case]
        for row in range(len(family)):
            rest = family[row]
            for value in range(width):
                rest -= table[row * width + value]
            table[row * width + commonest[candidate]] = max(rest, 0.0)
        g_squared, freedom = 0.0, 0
        for stratum in range(n_strata):
            first, total, n_rows, n_columns = stratum * n_levels, 0.0, 0, 0
            for row in range(first, first + n_levels):
                total += family[row]
                n_rows += family[row] > 0.1
            if total == 0.0:
                continue
            for value in range(width):
                margin = 0.0
                for row in range(first, first + n_levels):
                    margin += table[row * width + value]
                n_columns += margin > 0.1
                for row in range(first, first + n_levels):
                    count = table[row * width + value]
                    if count > 1e-9:
                        g_squared += 2 * count * math.log(count * total / (family[row] * margin))
            freedom += max(n_rows - 1, 0) * max(n_columns - 1, 0)
        statistics[0, position], statistics[1, position] = max(g_squared, 0.0), freedom
