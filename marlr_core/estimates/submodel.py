"""The part of a wide model around a few columns, small enough to list its states."""

from collections.abc import Sequence
from math import prod

import networkx as nx
import numpy as np

from marlr_core.networks.network import Structure
from marlr_core.table.observations import Observations

# The distinct rows that the chosen columns could show. Eight binary columns just fit.
_MAX_ROWS = 7000


def submodel(
    observations: Observations, structure: Structure, columns: Sequence[int]
) -> tuple[list[int], Structure] | None:
    """`columns` and their nearest neighbours, with only independences that `structure` implies.

    None when `columns` alone have too many states.
    """
    graph = nx.DiGraph(dict(enumerate(map(list, structure.parents)))).reverse()

    def fits(chosen: Sequence[int]) -> bool:
        return prod(observations.cardinalities[index] + 1 for index in chosen) <= _MAX_ROWS

    if not fits(columns):
        return None
    chosen = list(columns)
    distance = nx.multi_source_dijkstra_path_length(graph.to_undirected(), set(columns))
    for column in sorted(graph, key=lambda index: (distance.get(index, np.inf), index)):
        if column not in chosen and fits([*chosen, column]):
            chosen.append(column)
    order = [index for index in structure.order if index in chosen]
    parents = tuple(
        tuple(
            place
            for place, earlier in enumerate(order[:position])
            if not nx.is_d_separator(graph, earlier, child, set(order[:position]) - {earlier})
        )
        for position, child in enumerate(order)
    )
    return order, Structure(tuple(structure.names[index] for index in order), parents)
