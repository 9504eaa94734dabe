"""The paper's shortcut for Lf: keep only 2K of the constraints, one for each sampled state."""

import numpy as np

from marlr_core.arrays import Indices, Ints
from marlr_core.likelihood.car import fit_car
from marlr_core.likelihood.row_index import RowIndex
from marlr_core.table.observations import Observations, level_membership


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
        allowed = level_membership(masks, cardinality)
        draws = (1 + rng.random((per_row, *allowed.shape))) * allowed
        columns.append(draws.argmax(axis=-1).ravel())
    return np.array(columns)


def rows_holding(observations: Observations, states: Ints) -> tuple[Indices, Indices]:
    """The rows that hold each state, end to end, and where each state's begin."""
    index = RowIndex(observations, np.arange(len(observations.counts)))
    return index.take_rows(np.uint64(1) << states.T.astype(np.uint64, order="C"))
