"""The pictures behind a verdict: the statistic among its resamples, and the ladder of models."""

import numpy as np
import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.significance.result import MarTestResult

_BARS = 30
# Further than this many of its own ranges from the observed value, the null would be a sliver.
_FAR = 6
_RUNG_MARKS = {
    "tenable": ("no conflict found", theme.BLUE, "circle-open"),
    "conflict": ("conflict", theme.ORANGE, "x"),
    "untestable": ("untestable", theme.GREY, "square-open"),
}


def null_figure(result: MarTestResult) -> go.Figure:
    """LR on data simulated under MAR and the model, with κ and the observed value."""
    null, observed = result.null_distribution, result.statistic
    spread = float(np.ptp(null)) or abs(observed) or 1e-3
    edges = np.linspace(null.max() - spread, null.max(), _BARS + 1)
    heights, _ = np.histogram(np.maximum(null, edges[0]), edges)
    figure = go.Figure(
        go.Bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=heights,
            width=spread / _BARS,
            marker_color=theme.translucent(theme.NULL, 0.7),
            name="If MAR and the model hold",
            hovertemplate="%{y} resamples near %{x:.4g}<extra></extra>",
        )
    )
    shown = float(np.clip(observed, edges[0] - _FAR * spread, edges[-1] + _FAR * spread))
    off_scale = "" if shown == observed else " (off the scale)"
    marks = [
        (result.critical_value, f"κ = {result.critical_value:.4g}", theme.CRITICAL, "dash"),
        (shown, f"Your LR = {observed:.4g}{off_scale}", theme.OBSERVED, "solid"),
    ]
    for value, name, colour, dash in marks:
        if np.isfinite(value):  # Too few resamples for this α leave no κ.
            line = {"color": colour, "dash": dash, "width": 3}
            top = heights.max() * 1.08
            figure.add_scatter(
                x=[value, value], y=[0, top], mode="lines", line=line, name=name, hoverinfo="name"
            )
    figure.update_layout(
        xaxis_title="LR per case (further left: more conflict)", yaxis_title="Resamples"
    )
    return theme.styled(figure, height=340)


def ladder_figure(result: MarTestResult) -> go.Figure:
    """Each model tried, the simplest lowest, at the p-value of MAR under it."""
    rungs = result.ladder
    labels = [f"{theme.plain(rung.model)} ({rung.edges} edges)" for rung in rungs]
    figure = go.Figure()
    for status, (name, colour, symbol) in _RUNG_MARKS.items():
        places = [place for place, rung in enumerate(rungs) if rung.status == status]
        if places:
            pvalues = [rungs[place].pvalue for place in places]
            figure.add_scatter(
                x=np.nan_to_num(pvalues, nan=1).tolist(),
                y=places,
                mode="markers",
                marker={
                    "color": colour,
                    "symbol": symbol,
                    "size": 16,
                    "line": {"width": 2 * ("open" in symbol)},
                },
                name=name,
                showlegend=True,
                hovertemplate="p = %{x:.3g}<extra></extra>",
            )
    figure.add_scatter(
        x=[result.alpha] * 2,
        y=[-0.5, len(rungs) - 0.5],
        mode="lines",
        line={"color": theme.CRITICAL, "dash": "dash"},
        name=f"α = {result.alpha:g}",
        hoverinfo="name",
    )
    lowest = min(result.alpha, 1 / (result.n_resamples + 1))
    figure.update_layout(
        xaxis={
            "title": "p-value of MAR under each model",
            "type": "log",
            "range": [np.log10(lowest) - 0.3, 0.2],
            "tickvals": [0.0001, 0.001, 0.01, 0.1, 1],
        },
        yaxis={"tickvals": list(range(len(rungs))), "ticktext": labels},
    )
    return theme.styled(figure, height=340)
