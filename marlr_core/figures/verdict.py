"""The pictures behind a verdict: the statistic among its resamples, and the ladder of models."""

import numpy as np
import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.phrases import counted
from marlr_core.significance.result import MarTestResult

_BARS = 30
# Further than this many of its own ranges from the observed value, the null would be a sliver.
_FAR = 4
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
    top = heights.max() * 1.08

    def mark(value: float, name: str, colour: str, dash: str) -> None:
        line = {"color": colour, "dash": dash, "width": 3}
        figure.add_scatter(
            x=[value, value], y=[0, top], mode="lines", line=line, name=name, hoverinfo="name"
        )

    if np.isfinite(result.critical_value):  # Too few resamples for this α leave no κ.
        mark(result.critical_value, f"κ = {result.critical_value:.3g}", theme.CRITICAL, "dash")
    name = f"Your LR = {observed:.3g}"
    leftmost = edges[0] - _FAR * spread
    if observed >= leftmost:
        mark(observed, name, theme.OBSERVED, "solid")
    else:
        figure.add_scatter(
            x=[leftmost],
            y=[top / 2],
            mode="markers+text",
            marker={"symbol": "triangle-left", "size": 18, "color": theme.OBSERVED},
            text=[f" {name}, far off the scale"],
            textposition="middle right",
            showlegend=False,
            hoverinfo="skip",
        )
    low, high = min(edges[0], max(observed, leftmost)), max(edges[-1], observed)
    figure.update_xaxes(range=[low - (high - low) / 20, high + (high - low) / 20])
    figure.update_layout(
        xaxis_title="LR per case (further left: more conflict)", yaxis_title="Resamples"
    )
    return theme.styled(figure, height=340)


def ladder_figure(result: MarTestResult) -> go.Figure:
    """Each model tried, the simplest lowest, at the p-value that decides its status."""
    rungs = result.ladder
    pvalues = [min(rung.pvalue, rung.model_pvalue) for rung in rungs]
    labels = [f"{theme.plain(rung.model)} ({counted(rung.edges, 'edge')})" for rung in rungs]
    figure = go.Figure()
    for status, (name, colour, symbol) in _RUNG_MARKS.items():
        places = [place for place, rung in enumerate(rungs) if rung.status == status]
        if places:
            figure.add_scatter(
                x=[pvalues[place] for place in places],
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
    lowest = min(0.01, result.alpha, *pvalues)
    figure.update_layout(
        xaxis={
            "title": "Smaller p-value of test and model check",
            "type": "log",
            "range": [np.log10(lowest) - 0.3, 0.2],
            "tickvals": [0.0001, 0.001, 0.01, 0.1, 1],
        },
        yaxis={"tickvals": list(range(len(rungs))), "ticktext": labels},
    )
    return theme.styled(figure, height=340)
