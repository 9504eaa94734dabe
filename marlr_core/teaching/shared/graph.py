"""A graph of a few nodes that keep their places, so that only the arrows change."""

from collections.abc import Mapping

import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.teaching.shared.drawing import HEIGHT, HIDDEN, SEEN, axis, note, picture
from marlr_core.teaching.shared.independence import Edges

_NODE_PIXELS = 92


def small_graph(
    places: Mapping[str, tuple[float, float]], edges: Edges, observation_node: str
) -> go.Figure:
    """Variables are round, and the observation node square. Places run from 0 to 1."""
    colours = {name: HIDDEN if name == observation_node else SEEN for name in places}
    nodes = {
        "x": [x for x, _ in places.values()],
        "y": [y for _, y in places.values()],
        "mode": "markers+text",
        "text": [f"<b>{name}</b>" for name in places],
        "textfont": {"size": 32 if max(map(len, places)) < 4 else 19},
        "cliponaxis": False,
        "marker": {
            "size": [_NODE_PIXELS - 12 * (name == observation_node) for name in places],
            "symbol": ["square" if name == observation_node else "circle" for name in places],
            "color": [theme.translucent(colour, 0.2) for colour in colours.values()],
            "line": {"color": list(colours.values()), "width": 3},
            "opacity": 1,
        },
    }
    arrows = [
        note(
            *places[child],
            "",
            showarrow=True,
            ax=places[parent][0],
            ay=places[parent][1],
            axref="x",
            ayref="y",
            arrowcolor=colours[child],
            arrowhead=2,
            arrowwidth=4,
            standoff=0.58 * _NODE_PIXELS,
            startstandoff=0.54 * _NODE_PIXELS,
        )
        for parent, child in edges
    ]
    plane = axis(visible=False, range=[0, 1])
    return picture([nodes], HEIGHT - 30, annotations=arrows, xaxis=plane, yaxis=plane)
