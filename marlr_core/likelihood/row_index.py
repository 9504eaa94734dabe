"""Which rows a set of states can lie in, found through a bit set per level."""

import numpy as np

from marlr_core.arrays import Indices, Ints, Masks
from marlr_core.data.observations import Observations, full_masks
from marlr_core.kernels import kernel


class RowIndex:
    """The rows of a table, to be tried in the given `order`."""

    def __init__(self, observations: Observations, order: Ints) -> None:
        self._order = order.astype(np.uint32)
        self._masks = observations.masks[order]
        self._level_starts = np.cumsum([0, *observations.cardinalities])
        self._full = full_masks(observations.cardinalities)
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
        rows = _take_rows(self._masks, self._allows, self._level_starts, self._full, seeds, starts)
        return starts, self._order[rows]


@kernel
def _take_rows(
    masks: Masks, allows: Masks, level_starts: Ints, full: Masks, seeds: Masks, cell_starts: Indices
) -> Indices:
    """`allows[level_starts[i] + k]` has a bit for each row that allows level k of variable i."""
    n_words = allows.shape[1]
    rows = np.empty(len(masks), np.uint32)
    candidates, either = np.empty(n_words, np.uint64), np.empty(n_words, np.uint64)
    n_taken = 0
    for cell in range(len(seeds)):
        if n_taken + len(masks) > len(rows):
            rows = np.concatenate((rows, rows))
        seed = seeds[cell]
        for word in range(n_words):
            candidates[word] = ~np.uint64(0)
        for variable in range(len(full)):
            if seed[variable] == full[variable] and variable > 0:
                continue
            for word in range(n_words):
                either[word] = 0
            for level in range(level_starts[variable + 1] - level_starts[variable]):
                if seed[variable] >> np.uint64(level) & np.uint64(1):
                    for word in range(n_words):
                        either[word] |= allows[level_starts[variable] + level, word]
            for word in range(n_words):
                candidates[word] &= either[word]
        for word in range(n_words):
            left, row = candidates[word], 64 * word
            while left:
                fits = (left & np.uint64(1)) != 0
                if fits:
                    for variable in range(len(full)):
                        fits &= (seed[variable] & masks[row, variable]) != 0
                if fits:
                    for variable in range(len(full)):
                        seed[variable] &= masks[row, variable]
                    rows[n_taken] = row
                    n_taken += 1
                left, row = left >> np.uint64(1), row + 1
        cell_starts[cell + 1] = n_taken
    return rows[:n_taken]
