"""One-sided bounds on FV* and D_sat, for rows that overlap in too many ways to list."""

import numpy as np

from marlr_core.arrays import Floats, Indices, Ints, Masks
from marlr_core.data.observations import Observations, full_masks
from marlr_core.kernels import kernel
from marlr_core.likelihood.car import CarFit, fit_car
from marlr_core.likelihood.face_value import EmFit
from marlr_core.likelihood.overlap import Overlap, count_states, find_overlap

# Ever narrower: rows with more states than the first number keep the levels of that many draws.
_NARROWINGS = ((4096, 64), (256, 16), (64, 6), (16, 3), (4, 2), (1, 1))
_PRICING_ROUNDS = 5


def narrow_rows(em: EmFit, rng: np.random.Generator) -> tuple[Masks, Overlap]:
    """The rows less their unlikely levels, narrow enough that their overlap can be listed.

    Any completion of these is one of the real rows, so their D_sat is an upper bound.
    """
    masks = em.observations.masks.copy()
    states = count_states(masks)
    for most_states, draws in _NARROWINGS:
        wide = np.flatnonzero(states > most_states)
        if len(wide) == 0:
            continue
        masks[wide] = 0
        for _ in range(draws):
            masks[wide] |= np.uint64(1) << em.impute(wide, rng).T
        if (overlap := find_overlap(masks)) is not None:
            return masks, overlap
    raise AssertionError("Single states overlap in fewer cells than there are rows.")


def bound_car(
    observations: Observations, masks: Masks, overlap: Overlap, tolerance: float
) -> CarFit:
    """A lower bound on FV*: the best distribution on a working set of states, grown greedily.

    It starts from the best one for the narrowed rows `masks`.
    """
    shares = observations.shares
    fit = fit_car(shares, overlap.cell_starts, overlap.rows, tolerance)
    alone = np.diff(overlap.row_starts) == 0
    support = np.concatenate([overlap.masks[fit.masses > 0], masks[alone]])
    for _ in range(_PRICING_ROUNDS):
        seeds = np.concatenate([support, observations.masks])
        cell_starts, rows = _grow_cells(observations, seeds, shares / fit.covered)
        fit = fit_car(shares, cell_starts, rows, tolerance)
        support = seeds[fit.masses > 0]
    # The gap of a working set says nothing of the states outside it. All we know is FV* ≤ 0.
    return fit._replace(gap=-fit.face_value)


def _grow_cells(
    observations: Observations, seeds: Masks, prices: Floats
) -> tuple[Indices, Indices]:
    """Narrow each seed in place to lie in as many rows as it can, the dearest first."""
    order = np.argsort(-prices, kind="stable")
    masks = observations.masks[order]
    padding = -len(masks) % 64
    allows = [
        np.packbits(np.pad(column >> np.uint64(level) & 1, (0, padding)) > 0, bitorder="little")
        for column, cardinality in zip(masks.T, observations.cardinalities, strict=True)
        for level in range(cardinality)
    ]
    level_starts = np.cumsum([0, *observations.cardinalities])
    cell_starts = np.zeros(len(seeds) + 1, dtype=np.uint32)
    full = full_masks(observations.cardinalities)
    rows = _take_rows(masks, np.stack(allows).view("<u8"), level_starts, full, seeds, cell_starts)
    return cell_starts, order[rows].astype(np.uint32)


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
