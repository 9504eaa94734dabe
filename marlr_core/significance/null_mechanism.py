"""A mechanism that is MAR by construction and mimics a table's missingness."""

import math
from dataclasses import dataclass

import numpy as np

from marlr_core.arrays import Codes, Floats, Masks
from marlr_core.data.observations import Observations, group_cases, recorded_sets
from marlr_core.likelihood.car import fit_car
from marlr_core.likelihood.circuit import only_levels
from marlr_core.networks.network import Network
from marlr_core.networks.sampling import sample_cases
from marlr_core.significance.contingency import Cases
from marlr_core.significance.order_search import search_order
from marlr_core.simulation.mechanisms import Mechanism, ObservationNode, Parent

_MAX_PARENTS = 5
_MAX_TABLE = 20_000
PRICE = 0.5


@dataclass(frozen=True, eq=False)
class Blur:
    """How a column's coarse cells are written: `chance[level, k]` is that of `sets[k]`."""

    sets: Masks
    chance: Floats


@dataclass(frozen=True, eq=False)
class NullMechanism:
    """The columns are gone through in turn, and each looks only at what is recorded so far."""

    holes: Mechanism
    blurs: dict[int, Blur]

    def resample(self, network: Network, n: int, rng: np.random.Generator) -> Observations:
        recorded = self.holes.coarsen(sample_cases(network, n, rng), rng)
        columns = list(recorded)
        sets = [recorded_sets(cardinality) for cardinality in network.cardinalities]
        return group_cases(network.names, network.levels, columns, sets)


def fit_null_mechanism(observations: Observations) -> NullMechanism:
    n_columns, cardinalities = len(observations.names), observations.cardinalities
    missing = observations.missing.T
    recorded = np.where(missing, np.array(cardinalities)[:, None], only_levels(observations.masks).T)
    cases = Cases(
        np.ascontiguousarray(np.concatenate([recorded, missing]), dtype=np.uint8),
        np.array([*(size + 1 for size in cardinalities), *[2] * n_columns]),
        observations.counts,
    )
    incomplete = missing.any(axis=1)
    price = max(PRICE * math.log(observations.n), 2)

    def offers(column: int, parents: tuple[int, ...]) -> list[tuple[float, int, int]]:
        if not incomplete[column] or len(parents) == _MAX_PARENTS:
            return []
        allowed = math.prod(cases.sizes[p] for p in parents) * cases.sizes <= _MAX_TABLE
        allowed[n_columns:] &= incomplete
        allowed[[column, column + n_columns, *parents]] = False
        candidates = np.flatnonzero(allowed)
        g_squared, freedom = cases.dependence(column + n_columns, parents, candidates)
        gains = g_squared - price * freedom - 2 * math.log(n_columns)
        found = zip(gains.tolist(), candidates.tolist(), strict=True)
        return sorted(((g, p, p % n_columns) for g, p in found if g > 0), reverse=True)

    nodes = []
    rates = missing @ observations.shares
    for column, parents in search_order(np.argsort(rates).tolist(), offers).items():
        if incomplete[column]:
            table = cases.table([*parents, column + n_columns])
            chance = (table[..., 1] + 1e-9 * rates[column]) / (table.sum(axis=-1) + 1e-9)
            views = (Parent(p % n_columns, "recorded" if p < n_columns else "missing") for p in parents)
            nodes.append(ObservationNode(column, tuple(views), np.asarray(chance)))
    return NullMechanism(Mechanism(observations.names, cardinalities, tuple(nodes)), {})
