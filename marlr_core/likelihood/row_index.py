"""Which rows a set of states can lie in, found through a bit set per level."""

import numpy as np

from marlr_core.arrays import Indices, Ints, Masks
from marlr_core.kernels import kernel
from marlr_core.table.observations import Observations

# Each shift of a de Bruijn sequence starts with six bits of its own, which tell the shift.
_DE_BRUIJN = np.uint64(0x03F79D71B4CB0A89)
_BIT_AT = np.argsort(_DE_BRUIJN << np.arange(64, dtype=np.uint64) >> np.uint64(58))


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
    still_open = np.empty(n_variables, np.int64)
    n_taken = 0
    for cell in range(len(seeds)):
        if n_taken + n_rows > len(rows):
            rows = np.concatenate((rows, rows))
        seed = seeds[cell]
        candidates.fill(~np.uint64(0))
        # The seed's exact cells rule out rows 64 at a time. Only its open ones are checked by row.
        for variable in range(n_variables):
            still_open[variable] = variable
        n_open = _rule_out(allows, level_starts, seed, still_open, n_variables, candidates, 0)
        for word in range(len(candidates)):
            while candidates[word] != 0:
                left = candidates[word]
                candidates[word] = left & (left - np.uint64(1))
                row = 64 * word + _lowest_bit(left)
                if row >= n_rows:
                    break
                conflicts = 0
                for k in range(n_open):
                    conflicts += (seed[still_open[k]] & masks[row, still_open[k]]) == 0
                if conflicts == 0:
                    rows[n_taken] = row
                    n_taken += 1
                    if n_open:
                        for k in range(n_open):
                            seed[still_open[k]] &= masks[row, still_open[k]]
                        n_open = _rule_out(
                            allows, level_starts, seed, still_open, n_open, candidates, word
                        )
        cell_starts[cell + 1] = n_taken
    return rows[:n_taken]


@kernel
def _rule_out(
    allows: Masks,
    level_starts: Ints,
    seed: Masks,
    still_open: Ints,
    n_open: int,
    candidates: Masks,
    first_word: int,
) -> int:
    """Drop the rows that the newly exact cells exclude. Returns how many cells stay open."""
    n_kept, later = 0, candidates[first_word:]
    for k in range(n_open):
        variable = still_open[k]
        if seed[variable] & (seed[variable] - np.uint64(1)):
            still_open[n_kept] = variable
            n_kept += 1
        else:
            allowed = allows[level_starts[variable] + _lowest_bit(seed[variable]), first_word:]
            for word in range(len(later)):
                later[word] &= allowed[word]
    return n_kept


@kernel
def _lowest_bit(bits: np.uint64) -> int:
    lowest = bits & ~(bits - np.uint64(1))
    return int(_BIT_AT[lowest * _DE_BRUIJN >> np.uint64(58)])
