"""Which rows a set of states can lie in, found through a bit set per level."""

import math

import numpy as np

from marlr_core.arrays import Indices, Ints, Masks
from marlr_core.kernels import kernel
from marlr_core.table.observations import Observations


class RowIndex:
    """The rows of a table, to be tried in the given `order`."""

    def __init__(self, observations: Observations, order: Ints) -> None:
        self._order = order.astype(np.uint32)
        self._masks = observations.masks[order]
        self._level_starts = np.cumsum([0, *observations.cardinalities])
        padding = (0, -len(order) % 64)
        allows = [
            np.packbits(np.pad(column >> np.uint64(level) & 1, padding) > 0, bitorder="little")
            for column, size in zip(self._masks.T, observations.cardinalities, strict=True)
            for level in range(size)
        ]
        self._allows = np.stack(allows).view("<u8")

    def take_rows(self, seeds: Masks) -> tuple[Indices, Indices]:
        """Narrow each seed, in place, to lie in every row that it still meets when its turn comes.

        Returns where each seed's rows start, and those rows.
        """
        starts = np.zeros(len(seeds) + 1, dtype=np.uint32)
        rows = _take_rows(self._masks, self._allows, self._level_starts, seeds, starts)
        return starts, self._order[rows]


@kernel
def _take_rows(
    masks: Masks, allows: Masks, level_starts: Ints, seeds: Masks, cell_starts: Indices
) -> Indices:
    """`allows[level_starts[i] + k]` has a bit for each row that allows level k of variable i."""
    n_rows, n_variables = masks.shape
    rows = np.empty(n_rows, np.uint32)
    candidates = np.empty(allows.shape[1], np.uint64)
    n_taken = 0
    for cell in range(len(seeds)):
        if n_taken + n_rows > len(rows):
            rows = np.concatenate((rows, rows))
        seed = seeds[cell]
        for word in range(len(candidates)):
            candidates[word] = ~np.uint64(0)
        # The seed's exact cells rule out most rows, 64 at a time. The others are checked in full.
        for variable in range(n_variables):
            if seed[variable] & (seed[variable] - np.uint64(1)) == 0:
                allowed = allows[level_starts[variable] + _lowest_bit(seed[variable])]
                for word in range(len(candidates)):
                    candidates[word] &= allowed[word]
        for word in range(len(candidates)):
            left = candidates[word]
            while left:
                row = 64 * word + _lowest_bit(left)
                left &= left - np.uint64(1)
                if row >= n_rows:
                    break
                mask, conflicts = masks[row], 0
                for variable in range(n_variables):
                    conflicts += (seed[variable] & mask[variable]) == 0
                if conflicts == 0:
                    for variable in range(n_variables):
                        seed[variable] &= mask[variable]
                    rows[n_taken] = row
                    n_taken += 1
        cell_starts[cell + 1] = n_taken
    return rows[:n_taken]


@kernel
def _lowest_bit(bits: np.uint64) -> int:
    return math.frexp(float(bits & ~(bits - np.uint64(1))))[1] - 1
