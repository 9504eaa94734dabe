"""Each variable's true probability against its estimates by EM and by AI&M."""

import numpy as np
import plotly.graph_objects as go

from marlr_core.arrays import Floats
from marlr_core.figures import theme
from marlr_core.likelihood.face_value import probabilities
from marlr_core.networks.network import Network
from marlr_core.table.observations import full_masks

_MOST_ROWS = 10
_MARKS = (
    ("True", {"color": theme.TRUTH, "symbol": "line-ns-open", "size": 26, "line": {"width": 3}}),
    ("EM", {"color": theme.EM, "symbol": "circle", "size": 11}),
    ("AI&amp;M", {"color": theme.AIM, "symbol": "diamond", "size": 11}),
)


def marginals(network: Network) -> Floats:
    """P(variable = level) for every level of every variable, in the network's order."""
    variables, levels = np.array(_cells(network)).T
    masks = np.tile(full_masks(network.cardinalities), (len(variables), 1))
    masks[np.arange(len(variables)), variables] = np.uint64(1) << levels.astype(np.uint64)
    return probabilities(network, masks)


def marginals_figure(truth: Network, em: Network, aim: Network, height: int) -> go.Figure:
    """A row for each variable's worst estimated level, the worst variables first."""
    cells = _cells(truth)
    values = np.array([marginals(network) for network in (truth, em, aim)])
    # Rounded, so that the two equal errors of a binary variable choose its first level.
    errors = np.abs(values[1:] - values[0]).max(axis=0).round(9)
    worst: dict[int, int] = {}
    for cell in np.argsort(-errors, kind="stable").tolist():
        worst.setdefault(cells[cell][0], cell)
    shown = list(worst.values())[:_MOST_ROWS]
    labels = [
        theme.plain(f"{truth.names[variable]} = {truth.levels[variable][level]}")
        for variable, level in (cells[cell] for cell in shown)
    ]
    traces = [
        go.Scatter(
            x=row[shown].tolist(),
            y=[place + offset for place in range(len(shown))],
            name=name,
            mode="markers",
            marker=marker,
            hovertemplate=f"{name}: %{{x:.4f}}<extra></extra>",
        )
        for (name, marker), row, offset in zip(_MARKS, values, (0, -0.15, 0.15), strict=True)
    ]
    layout = {
        "xaxis": {"title": {"text": "Probability"}, "range": [-0.04, 1.04], "fixedrange": True},
        "yaxis": {
            "tickvals": list(range(len(shown))),
            "ticktext": labels,
            "range": [len(shown) - 0.5, -0.5],
            "fixedrange": True,
        },
    }
    return theme.styled(go.Figure(traces, layout), height=height)


def _cells(network: Network) -> list[tuple[int, int]]:
    sizes = enumerate(network.cardinalities)
    return [(variable, level) for variable, size in sizes for level in range(size)]
