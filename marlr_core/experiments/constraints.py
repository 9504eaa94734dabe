"""The paper's shortcut for Lf: keep only 2K of the constraints, one for each sampled state."""

import numpy as np

from marlr_core.arrays import Indices, Ints
from marlr_core.data.observations import Observations
from marlr_core.likelihood.car import fit_car

_STATES_AT_A_TIME = 512


def sampled_lf(observations: Observations, rng: np.random.Generator, per_row: int = 2) -> float:
    """Lf under the constraints of `per_row` uniformly drawn states from each of the K rows.

    Fewer constraints can only raise it. The paper does not say how it draws its states; drawn
    from the whole of a large space, they would lie in no row and constrain nothing.
    """
    states = sample_states(observations, rng, per_row)
    car = fit_car(observations.shares, *rows_holding(observations, states), 1e-6)
    return -observations.entropy - car.face_value


def sample_states(observations: Observations, rng: np.random.Generator, per_row: int) -> Ints:
    """A row per variable and a column per state."""
    columns = []
    for masks, cardinality in zip(observations.masks.T, observations.cardinalities, strict=True):
        allowed = masks[:, None] >> np.arange(cardinality, dtype=np.uint64) & np.uint64(1)
        draws = (1 + rng.random((per_row, *allowed.shape))) * allowed
        columns.append(draws.argmax(axis=-1).ravel())
    return np.array(columns)


def rows_holding(observations: Observations, states: Ints) -> tuple[Indices, Indices]:
    """The rows that hold each state, end to end, and where each state's begin."""
    rows_allowing = [
        np.packbits(
            masks >> np.arange(cardinality, dtype=np.uint64)[:, None] & np.uint64(1), axis=1
        )
        for masks, cardinality in zip(observations.masks.T, observations.cardinalities, strict=True)
    ]
    sizes, rows = [np.zeros(1, dtype=np.int64)], []
    for start in range(0, states.shape[1], _STATES_AT_A_TIME):
        batch = states[:, start : start + _STATES_AT_A_TIME]
        bits = np.bitwise_and.reduce(
            [own[levels] for own, levels in zip(rows_allowing, batch, strict=True)]
        )
        state, byte = np.nonzero(bits)
        entry, bit = np.nonzero(np.unpackbits(bits[state, byte, None], axis=1))
        sizes.append(np.bincount(state[entry]))
        rows.append(8 * byte[entry] + bit)
    return np.concatenate(sizes).cumsum().astype(np.uint32), np.concatenate(rows).astype(np.uint32)
