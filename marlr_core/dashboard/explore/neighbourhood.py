"""The part of a large graph around one variable."""

from collections.abc import Sequence

from marlr_core.dashboard import controls
from marlr_core.figures.graph import Edge, graph_figure


def show_neighbourhood(names: Sequence[str], edges: Sequence[Edge]) -> None:
    """Let the visitor choose a variable, and draw every arrow of it and of its "obs" node."""
    name = controls.select("Show the graph around", sorted(names), min(names), key="around")
    centre = (name, f"obs {name}")
    near = [edge for edge in edges if set(edge) & set(centre)]
    nodes = list(dict.fromkeys([*centre, *(node for edge in near for node in edge)]))
    figure = graph_figure(
        [node for node in nodes if node in names],
        near,
        observation_nodes=[node for node in nodes if node not in names],
        highlight=[name],
    )
    controls.show(figure, "graph", alt=f"The network and its observation nodes around {name}")
