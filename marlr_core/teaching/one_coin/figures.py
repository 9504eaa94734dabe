"""One coin: the running estimate, the two likelihood surfaces and the bounds."""

from collections.abc import Callable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from marlr_core.arrays import Floats
from marlr_core.figures import theme
from marlr_core.teaching.one_coin import model
from marlr_core.teaching.one_coin.model import Coin, Tally, Tosses
from marlr_core.teaching.shared.drawing import (
    ESTIMATE,
    HIDDEN,
    PHI,
    PSI,
    SEEN,
    UNIT_RANGE,
    axis,
    hatching,
    line,
    note,
    picture,
    points,
)

_GRID = np.linspace(0, 1, 81)
_MOST_POINTS = 500


def convergence_figure(coin: Coin, tosses: Tosses) -> go.Figure:
    numbers, estimates = tosses.running_estimate()
    if len(numbers) > _MOST_POINTS:
        kept = np.unique(np.geomspace(1, len(numbers), _MOST_POINTS).round().astype(int)) - 1
        numbers, estimates = numbers[kept], estimates[kept]
    ends = [1, max(10, len(tosses.heads))]
    traces = [
        line(ends, [coin.heads] * 2, "true φ", PHI, dash="dash"),
        line(numbers, estimates, "estimate", ESTIMATE),
        points(numbers[-1:], estimates[-1:], "", ESTIMATE, "circle"),
    ]
    if coin.limit is not None and not coin.is_mcar:
        traces.append(line(ends, [coin.limit] * 2, "its limit", ESTIMATE, 2, dash="dot"))
    return picture(
        traces,
        xaxis=axis("Tosses", type="log", dtick=1, tickformat=",d"),
        yaxis=axis("Share of heads", **UNIT_RANGE),
    )


def peak_figure(coin: Coin, tally: Tally) -> go.Figure:
    traces = [_surface(tally, model.mcar_log_likelihood)]
    if tally.estimate is not None:
        heads, see = tally.estimate, tally.seen_share
        traces += [
            line([heads] * 2, [0, 1], "best φ", ESTIMATE, 3),
            line([0, 1], [see] * 2, "best ψ", PSI, 3, dash="dash"),
            points([heads], [see], "peak", ESTIMATE, "circle"),
        ]
    return _likelihood_picture(traces, coin, "ψ: chance seen")


def ridge_figure(coin: Coin, tally: Tally) -> go.Figure:
    traces = [_surface(tally, model.free_log_likelihood)]
    if tally.hidden:
        traces.append(line(*model.ridge(tally), "ridge", HIDDEN, 6))
    if tally.estimate is not None:
        traces.append(points([tally.estimate], [tally.seen_share], "MCAR", ESTIMATE, "circle"))
    return _likelihood_picture(traces, coin, "ψ<sub>H</sub>: head seen")


def _surface(
    tally: Tally, log_likelihood: Callable[[Tally, Floats, Floats], Floats]
) -> dict[str, Any]:
    """Contours at every 0.1 of √(twice the fall per toss), so that they are evenly spaced."""
    fall = model.best_log_likelihood(tally) - log_likelihood(tally, _GRID, _GRID[:, None])
    distance = np.sqrt(2 * np.clip(fall / max(tally.total, 1), 0, 1))
    return {
        "type": "contour",
        "x": _GRID,
        "y": _GRID,
        "z": distance.astype(np.float32),
        # Each band is painted over the ones above it, so only lines can be translucent.
        "contours": {"start": 0.1, "end": 0.6, "size": 0.1, "coloring": "lines"},
        "colorscale": [[0, SEEN], [1, theme.translucent(SEEN, 0.2)]],
        "line": {"width": 2.5},
        "showscale": False,
        "name": "likelihood",
        "showlegend": True,
    }


def _likelihood_picture(traces: list[dict[str, Any]], coin: Coin, title: str) -> go.Figure:
    truth = points([coin.heads], [coin.see_heads], "truth", PHI, "diamond-open", 22)
    return picture(
        [*traces, truth],
        xaxis=axis("φ: chance of heads", PHI, **UNIT_RANGE),
        yaxis=axis(title, PSI, **UNIT_RANGE),
    )


def bounds_figure(coin: Coin, tally: Tally, hidden_heads: float) -> go.Figure:
    """All tosses in one bar, heads from the left: the heads end somewhere in the hidden part."""
    low, high = tally.bounds
    parts = [("heads", 0.0, low), ("hidden", low, high), ("tails", high, 1.0)]
    if not tally.total:  # The bounds are 0 and 1, but not because anything is hidden.
        parts = []
    bar = {
        "type": "bar",
        "orientation": "h",
        "y": [0] * len(parts),
        "base": [start for _, start, _ in parts],
        "x": [end - start for _, start, end in parts],
        "width": 1,
        "showlegend": False,
        "marker": {
            "color": [theme.translucent(*part) for part in ((SEEN, 0.5), (HIDDEN, 0.4), (SEEN, 0))],
            "line": {"color": [SEEN, HIDDEN, SEEN], "width": 2},
            "pattern": hatching([False, True, False]),
        },
    }
    traces = [
        bar,
        line([low, high], [0.8, 0.8], "bounds", HIDDEN, 8),
        points([coin.heads], [1.2], "true φ", PHI, "diamond", 22),
    ]
    if (supposed := tally.completed(hidden_heads)) is not None:
        traces += [
            line([supposed] * 2, [-0.5, 0.8], "", ESTIMATE),
            points([supposed], [0.8], "as you suppose", ESTIMATE, "circle", 24),
        ]
    return picture(
        traces,
        annotations=[
            note((start + end) / 2, -0.7, f"<b>{name}</b>")
            for name, start, end in parts
            if end - start > 0.12
        ],
        xaxis=axis("Share of all tosses", **UNIT_RANGE),
        yaxis=axis(visible=False, range=[-0.9, 1.4]),
    )
