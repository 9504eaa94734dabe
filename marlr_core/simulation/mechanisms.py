"""Coarsening mechanisms: observation nodes that decide which values go missing."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

from marlr_core.arrays import Bools, Codes, Floats
from marlr_core.networks.network import Network
from marlr_core.networks.sampling import table_rows
from marlr_core.simulation.scenario import Scenario


class Parent(NamedTuple):
    """What an observation node looks at.

    `value` is the variable's true level, `missing` is its observation node, and `recorded` is what
    the table shows: the level, or one more code for missing. Only `value` can break MAR.
    """

    variable: int
    view: Literal["value", "missing", "recorded"]

    def size(self, cardinalities: tuple[int, ...]) -> int:
        if self.view == "missing":
            return 2
        return cardinalities[self.variable] + (self.view == "recorded")


@dataclass(frozen=True, eq=False)
class ObservationNode:
    """`chance` has an axis per parent, and holds the probability that `variable` is missing."""

    variable: int
    parents: tuple[Parent, ...]
    chance: Floats


@dataclass(frozen=True, eq=False)
class Mechanism:
    """Observation nodes in the order in which they are decided."""

    names: tuple[str, ...]
    cardinalities: tuple[int, ...]
    nodes: tuple[ObservationNode, ...]

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The edges into the observation nodes, which are named "obs <variable>"."""
        edges = []
        for node in self.nodes:
            for variable, view in node.parents:
                child = f"obs {self.names[node.variable]}"
                if view != "missing":
                    edges.append((self.names[variable], child))
                if view != "value":
                    edges.append((f"obs {self.names[variable]}", child))
        return tuple(edges)

    def coarsen(self, cases: Codes, rng: np.random.Generator) -> Codes:
        """What is recorded of `cases`: the level, or the variable's cardinality if missing."""
        recorded = cases.copy()
        for node in self.nodes:
            hidden = rng.random(cases.shape[1]) < self._chance(node, cases, recorded)
            recorded[node.variable, hidden] = self.cardinalities[node.variable]
        return recorded

    def missing_probability(self, cases: Codes, pattern: Bools) -> Floats:
        """The paper's λ(x, U): for each case, the chance that just `pattern` goes missing."""
        codes = np.array(self.cardinalities, dtype=np.uint8)
        recorded = np.where(pattern[:, None], codes[:, None], cases)
        probability = np.ones(cases.shape[1])
        for node in self.nodes:
            chance = self._chance(node, cases, recorded)
            probability *= chance if pattern[node.variable] else 1 - chance
        return probability

    def _chance(self, node: ObservationNode, cases: Codes, recorded: Codes) -> Floats:
        columns = [
            (recorded[variable] == self.cardinalities[variable]).view(np.uint8)
            if view == "missing"
            else (cases if view == "value" else recorded)[variable]
            for variable, view in node.parents
        ]
        return node.chance.take(table_rows(columns, node.chance.shape))


def random_mechanism(network: Network, scenario: Scenario, rng: np.random.Generator) -> Mechanism:
    """One mechanism of section 3 of the paper, or its MAR counterpart."""
    cardinalities = network.cardinalities
    order = rng.permutation(len(cardinalities)).tolist()
    nodes = []
    for position, variable in enumerate(order):
        earlier = order[:position]
        extra = int(rng.integers(scenario.max_parents + 1))
        if scenario.mechanism == "paper":
            candidates = [Parent(other, "value") for other in order if other != variable]
            candidates += [Parent(other, "missing") for other in earlier]
            parents = (Parent(variable, "value"), *_choose(candidates, extra, rng))
        else:
            parents = _choose([Parent(other, "recorded") for other in earlier], extra + 1, rng)
        quantiles = rng.random([parent.size(cardinalities) for parent in parents])
        chance = _beta_quantiles(np.asarray(quantiles), scenario.mu, scenario.sigma)
        nodes.append(ObservationNode(variable, parents, chance))
    return Mechanism(network.names, cardinalities, tuple(nodes))


def _choose(candidates: list[Parent], count: int, rng: np.random.Generator) -> tuple[Parent, ...]:
    return tuple(candidates[index] for index in rng.permutation(len(candidates))[:count])


def _beta_quantiles(quantiles: Floats, mean: float, variance: float) -> Floats:
    """Beta draws by inversion, so that one seed gives like mechanisms as μ and σ move."""
    if variance == 0:
        return np.full(quantiles.shape, float(mean))
    size = mean * (1 - mean) / variance - 1
    return np.asarray(betaincinv(mean * size, (1 - mean) * size, quantiles))
