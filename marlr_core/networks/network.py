"""A directed acyclic graph over named variables, and a network of tables on it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

from marlr_core.arrays import Floats
from marlr_core.errors import InputError


@dataclass(frozen=True)
class Structure:
    """The graph. `parents[i]` holds positions in `names`."""

    names: tuple[str, ...]
    parents: tuple[tuple[int, ...], ...]

    def __post_init__(self) -> None:
        _ = self.order  # Refuses a cycle at the door.

    @classmethod
    def from_edges(cls, names: Sequence[str], edges: Iterable[tuple[str, str]]) -> Self:
        """Build the graph from (parent, child) pairs. Parents keep the order given."""
        position = {name: index for index, name in enumerate(names)}
        parents: list[list[int]] = [[] for _ in names]
        for parent, child in dict.fromkeys(edges):
            for name in (parent, child):
                if name not in position:
                    raise InputError(f"An edge names {name!r}, which is not one of the columns.")
            parents[position[child]].append(position[parent])
        return cls(tuple(names), tuple(map(tuple, parents)))

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The variables, each after its parents."""
        try:
            return tuple(TopologicalSorter(dict(enumerate(self.parents))).static_order())
        except CycleError as error:
            cycle = " → ".join(self.names[index] for index in error.args[1])
            raise InputError(f"The model has a cycle: {cycle}. Remove one of its edges.") from None

    def is_saturated(self, cardinalities: Sequence[int]) -> bool:
        """Whether the graph rules out no distribution: all variables that can vary are joined."""
        varying = {variable for variable, size in enumerate(cardinalities) if size > 1}
        edges = sum(len(varying.intersection(self.parents[child])) for child in varying)
        return edges == math.comb(len(varying), 2)

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (self.names[parent], child)
            for child, parents in zip(self.names, self.parents, strict=True)
            for parent in parents
        )


@dataclass(frozen=True, eq=False)
class Network:
    """A discrete Bayesian network.

    `tables[i]` has one axis per parent, in the order of `structure.parents[i]`, and a last axis
    for the variable's own levels, along which it sums to 1.
    """

    structure: Structure
    levels: tuple[tuple[str, ...], ...]
    tables: tuple[Floats, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.structure.names

    @property
    def cardinalities(self) -> tuple[int, ...]:
        return tuple(map(len, self.levels))

    def to_pgmpy(self) -> Any:
        """The same network as a `pgmpy.models.DiscreteBayesianNetwork`."""
        from pgmpy.factors.discrete import TabularCPD  # pgmpy takes seconds to import.
        from pgmpy.models import DiscreteBayesianNetwork

        names, levels = self.names, self.levels
        model = DiscreteBayesianNetwork()
        model.add_nodes_from(names)
        model.add_edges_from(self.structure.edges)
        for child, table in enumerate(self.tables):
            parents = self.structure.parents[child]
            model.add_cpds(
                TabularCPD(
                    names[child],
                    table.shape[-1],
                    table.reshape(-1, table.shape[-1]).T,
                    evidence=[names[parent] for parent in parents],
                    evidence_card=table.shape[:-1],
                    state_names={names[node]: list(levels[node]) for node in (child, *parents)},
                )
            )
        return model
