"""Structures learned from all the rows, incomplete ones too, by structural EM."""

import math
from typing import Literal

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from marlr_core.arrays import Seed
from marlr_core.errors import ModelTooLargeError
from marlr_core.learning.contingency import Cases
from marlr_core.learning.expected_counts import expected_cases
from marlr_core.learning.order_search import search_order
from marlr_core.likelihood.face_value import fit_em
from marlr_core.networks.models import Model
from marlr_core.networks.network import Structure
from marlr_core.table.observations import Observations

LearnedKind = Literal["tree", "learned"]

_MAX_ROUNDS = 5
_MAX_PARENTS = 4
_MAX_TABLE = 2000


def structure_for(model: Model, observations: Observations, rng: Seed) -> Structure:
    """The model's own graph, or else one learned from `observations`."""
    kind: LearnedKind = "tree" if model.kind == "tree" else "learned"
    return model.fixed_structure(observations.names) or learn_structure(observations, kind, rng)


def learn_structure(observations: Observations, kind: LearnedKind, rng: Seed) -> Structure:
    """Fit, complete the data, search for a graph on them, and repeat while BIC rises."""
    rng = np.random.default_rng(rng)
    penalty = math.log(max(observations.n, 8))
    structure = Structure.from_edges(observations.names, [])
    em, best_score = fit_em(observations, structure, rng=rng), -math.inf
    for _ in range(_MAX_ROUNDS):
        cases = expected_cases(em, rng)
        parents = _best_tree(cases, penalty) if kind == "tree" else _best_graph(cases, penalty)
        proposal = Structure(observations.names, parents)
        if proposal == structure:
            break
        try:
            em = fit_em(observations, proposal, rng=rng)
        except ModelTooLargeError:
            break
        score = 2 * observations.n * em.log_likelihood - penalty * em.n_free_parameters
        if score <= best_score:
            break
        structure, best_score = proposal, score
    return structure


def _gains(cases: Cases, child: int, parents: tuple[int, ...], penalty: float) -> dict[int, float]:
    """What each further parent would add to twice the score."""
    table = math.prod(cases.sizes[column] for column in (*parents, child))
    allowed = (table * cases.sizes <= _MAX_TABLE) | (not parents)
    allowed[[*parents, child]] = False
    candidates = np.flatnonzero(allowed)
    g_squared, _ = cases.dependence(child, parents, candidates)
    added = (table - table // cases.sizes[child]) * (cases.sizes[candidates] - 1)
    return dict(zip(candidates.tolist(), (g_squared - penalty * added).tolist(), strict=True))


def _best_tree(cases: Cases, penalty: float) -> tuple[tuple[int, ...], ...]:
    """Chow and Liu's maximum spanning tree."""
    gains = np.zeros((len(cases.sizes), len(cases.sizes)))
    for child in range(len(gains)):
        for parent, gain in _gains(cases, child, (), penalty).items():
            gains[child, parent] = gain
    tree = minimum_spanning_tree(np.triu(gains.max() + 1 - gains, 1))
    _, parents = breadth_first_order(tree, 0, directed=False)
    return tuple((parent,) if parent >= 0 else () for parent in parents.tolist())


def _best_graph(cases: Cases, penalty: float) -> tuple[tuple[int, ...], ...]:
    def offers(child: int, parents: tuple[int, ...]) -> list[tuple[float, int, int]]:
        if len(parents) == _MAX_PARENTS:
            return []
        gains = _gains(cases, child, parents, penalty).items()
        return sorted(((gain, other, other) for other, gain in gains if gain > 1e-6), reverse=True)

    # Starting from the columns that tell most about the others leaves less to the file's order.
    columns = range(len(cases.sizes))
    reach = [sum(offer[0] for offer in offers(column, ())) for column in columns]
    parents = search_order(sorted(columns, key=lambda column: -reach[column]), offers)
    return tuple(parents[column] for column in columns)
