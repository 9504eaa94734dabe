"""G² tests of conditional independence on a complete, weighted table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marlr_core.arrays import Codes, Floats, Ints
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
            self.cells([*given, child]), n_strata, self.sizes[child],
            self.codes, self.sizes, self.weights, candidates, statistics,
        )  # fmt: skip
        return statistics[0], statistics[1]


@kernel
def _g_squared(
    cells: Ints,
    n_strata: int,
    n_levels: int,
    codes: Codes,
    sizes: Ints,
    weights: Floats,
    candidates: Ints,
    statistics: Floats,
) -> None:
    family = np.zeros(n_strata * n_levels)
    for case in range(len(cells)):
        family[cells[case]] += weights[case]
    for position in range(len(candidates)):
        column, width = codes[candidates[position]], sizes[candidates[position]]
        table = np.zeros(len(family) * width)
        for case in range(len(cells)):
            table[np.uint32(cells[case] * width + column[case])] += weights[case]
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
