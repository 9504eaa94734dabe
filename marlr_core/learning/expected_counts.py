"""EM's expected complete data, as a weighted table."""

import math

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.learning.contingency import Cases
from marlr_core.likelihood.face_value import EmFit
from marlr_core.table.observations import level_membership

_MAX_LISTED = 50_000
# Draws add noise of their own, so a table with few incomplete cases gets more of them for each.
_DRAWS, _FEWEST_EACH, _MOST_EACH = 20_000, 4, 16


def expected_cases(em: EmFit, rng: np.random.Generator) -> Cases:
    """Exact where the states can be listed, and otherwise a few posterior draws per case."""
    observations = em.observations
    sizes = np.array(observations.cardinalities)
    if math.prod(observations.cardinalities) <= _MAX_LISTED and (counts := _listed(em)) is not None:
        states = np.flatnonzero(counts > 1e-9)
        shape = sizes[sizes > 1]
        codes = np.zeros((len(sizes), len(states)), dtype=np.uint8)
        codes[sizes > 1] = np.unravel_index(states, shape) if len(shape) else 0
        return Cases(codes, sizes, counts[states])
    each = np.clip(_DRAWS // max(observations.n_incomplete, 1), _FEWEST_EACH, _MOST_EACH)
    draws = np.ceil(np.minimum(observations.counts, 1000) * each).astype(np.int64)
    draws[~observations.coarse.any(axis=1)] = 1
    rows = np.repeat(np.arange(len(draws)), draws)
    return Cases(em.impute(rows, rng), sizes, (observations.counts / draws)[rows])


def _listed(em: EmFit) -> Floats | None:
    """Each state's P(x) · Σ n_j / P(U_j) over the rows that hold it, if their table is small."""
    observations, network = em.observations, em.network
    varying = [column for column, size in enumerate(observations.cardinalities) if size > 1]
    sets = [np.unique(observations.masks[:, column], return_inverse=True) for column in varying]
    n_cells = math.prod(len(distinct) for distinct, _ in sets)
    if n_cells > 4 * _MAX_LISTED:
        return None
    cells = np.zeros(len(observations.counts), dtype=np.int64)
    for distinct, positions in sets:
        cells = cells * len(distinct) + positions
    ratios = observations.counts / em.row_probabilities
    counts = np.bincount(cells, ratios, n_cells).astype(np.float64)
    # Each turn trades the leading axis, of sets, for a trailing one, of levels.
    for column, (distinct, _) in zip(varying, sets, strict=True):
        holds = level_membership(distinct, observations.cardinalities[column])
        counts = np.einsum("sr,sl->rl", counts.reshape(len(distinct), -1), holds)
    counts = counts.reshape([observations.cardinalities[column] for column in varying])
    for child, table in enumerate(network.tables):
        family = [
            member for member in (*network.structure.parents[child], child) if member in varying
        ]
        shape = [observations.cardinalities[c] if c in family else 1 for c in varying]
        counts *= table.squeeze().transpose(np.argsort(family)).reshape(shape)
    return counts.ravel()
