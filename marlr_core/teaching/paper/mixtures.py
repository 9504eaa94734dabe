"""Theorem 1: a mixture of many mechanisms nears car, if they favour no level on average."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from marlr_core.arrays import Codes, Floats
from marlr_core.likelihood.face_value import probabilities
from marlr_core.networks.network import Network
from marlr_core.parallel import stream
from marlr_core.simulation.mechanisms import Mechanism, random_mechanism
from marlr_core.simulation.scenario import Scenario
from marlr_core.teaching.paper.runs import Mapper, Series, Steps, fill

SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 256)
# Five binary variables, so that every λ(x, U) of every mechanism can be listed.
_SCENARIO = Scenario("cancer")


class Mixture(NamedTuple):
    seed: int
    repeat: int
    leaning: float


class MixturesTowardsCar:
    """Each value is one growing mixture's distances from car at `SIZES`.

    `leaning` is the share of mechanisms that break the theorem's symmetry condition.
    """

    def __init__(self, leaning: float = 1.0, repeats: int = 6, seed: int = 0) -> None:
        self._leaning, self._seed = leaning, seed
        self.symmetric = Series[Floats]("Symmetric, as the theorem asks", repeats)
        self.broken = Series[Floats](f"{leaning:.0%} of the mechanisms lean one way", repeats)
        self.series = [self.symmetric, self.broken]

    def run(self, mapper: Mapper) -> Steps:
        plan = [
            (series, [Mixture(self._seed, index, leaning) for index in range(series.planned)])
            for series, leaning in zip(self.series, (0.0, self._leaning), strict=True)
        ]
        return fill(mapper, distances, plan)

    def reading(self) -> str:
        symmetric, broken = (np.mean(series.values, axis=0) for series in self.series)
        start = (
            f"From l = 1 to l = {SIZES[-1]}, the mean distance from car goes from "
            f"{symmetric[0]:.3f} to **{symmetric[-1]:.3f}** when no level is favoured"
        )
        if not self._leaning:
            return f"{start}. No mechanism leans, so the two curves are the same."
        return (
            f"{start}, and from {broken[0]:.3f} to **{broken[-1]:.3f}** when "
            f"{self._leaning:.0%} of the mechanisms hide the same levels more often. Mixing "
            "averages out quirks, but not a shared habit."
        )


def distances(mixture: Mixture) -> Floats:
    network, rng = _SCENARIO.load_network(), stream(mixture.seed, mixture.repeat)
    tables = []
    for _ in range(SIZES[-1]):
        mechanism = random_mechanism(network, _SCENARIO, rng)
        leans = rng.random() < mixture.leaning
        tables.append(coarsening_table(_leaning(mechanism) if leans else mechanism))
    return np.array([distance_from_car(network, np.mean(tables[:size], axis=0)) for size in SIZES])


def coarsening_table(mechanism: Mechanism) -> Floats:
    """λ(x, U), with a first axis for the pattern of missing variables and then one per variable."""
    states = _states(mechanism.cardinalities)
    table = [
        mechanism.missing_probability(states, np.array(pattern))
        for pattern in _patterns(len(states))
    ]
    return np.reshape(table, (-1, *mechanism.cardinalities))


def distance_from_car(network: Network, table: Floats) -> float:
    """The expected total variation between P(x | Y = U) and the P(x | x ∈ U) that car implies."""
    masks = np.uint64(1) << _states(network.cardinalities).T.astype(np.uint64)
    joint = probabilities(network, masks).reshape(network.cardinalities)
    total = 0.0
    for pattern, chances in zip(_patterns(joint.ndim), table, strict=True):
        hidden = tuple(np.flatnonzero(pattern).tolist())
        under_car = (joint * chances).sum(hidden, keepdims=True) / joint.sum(hidden, keepdims=True)
        total += float((joint * abs(chances - under_car)).sum()) / 2
    return total


def _leaning(mechanism: Mechanism) -> Mechanism:
    """The same chances, dealt so that a variable's first level always gets the higher one."""
    nodes = tuple(replace(node, chance=-np.sort(-node.chance, axis=0)) for node in mechanism.nodes)
    return replace(mechanism, nodes=nodes)


def _states(cardinalities: tuple[int, ...]) -> Codes:
    return np.indices(cardinalities, dtype=np.uint8).reshape(len(cardinalities), -1)


def _patterns(n_variables: int) -> list[tuple[bool, ...]]:
    return list(product((False, True), repeat=n_variables))
