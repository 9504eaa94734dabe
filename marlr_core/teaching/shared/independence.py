"""Independences read from a small graph by d-separation."""

from collections.abc import Collection
from typing import TypeAlias

import networkx as nx

Edges: TypeAlias = tuple[tuple[str, str], ...]


def separated(edges: Edges, first: str, second: str, given: Collection[str] = ()) -> bool:
    """Whether every distribution with this graph makes the two independent, given the rest."""
    graph: nx.DiGraph[str] = nx.DiGraph(edges)
    graph.add_nodes_from([first, second, *given])
    return bool(nx.is_d_separator(graph, {first}, {second}, set(given)))
