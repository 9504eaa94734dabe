"""The picture behind a verdict: the statistic among its resamples."""

import numpy as np
import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.mar.test import MarTest
from marlr_core.phrases import rounded

_BARS = 30
# Further than this many of its own ranges from the observed value, the null would be a sliver.
_FAR = 4


def null_figure(result: MarTest) -> go.Figure:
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
            hovertemplate="%{y} resamples near %{x:.3~r}<extra></extra>",
        )
    )
    top = heights.max() * 1.08

    def mark(value: float, name: str, colour: str, dash: str) -> None:
        line = {"color": colour, "dash": dash, "width": 3}
        figure.add_scatter(
            x=[value, value], y=[0, top], mode="lines", line=line, name=name, hoverinfo="name"
        )

    if np.isfinite(result.critical_value):  # Too few resamples for this α leave no κ.
        mark(
            result.critical_value,
            f"κ = {rounded(result.critical_value, 3)}",
            theme.CRITICAL,
            "dash",
        )
    name = f"Your LR = {rounded(observed, 3)}"
    leftmost = edges[0] - _FAR * spread
    if observed >= leftmost:
        mark(observed, name, theme.OBSERVED, "solid")
    else:
        figure.add_scatter(
            x=[leftmost],
            y=[top / 2],
            mode="markers+text",
            marker={"symbol": "triangle-left", "size": 18, "color": theme.OBSERVED},
            text=[f" {name},<br> far off the scale"],
            textposition="middle right",
            showlegend=False,
            hoverinfo="skip",
        )
    low, high = min(edges[0], max(observed, leftmost)), max(edges[-1], observed)
    margin = (high - low) / 20
    # Left alone, Plotly writes −0.00002 as −20μ.
    figure.update_xaxes(range=[low - margin, high + margin], exponentformat="none", nticks=6)
    figure.update_layout(
        xaxis_title="LR per case (further left: more conflict)", yaxis_title="Resamples"
    )
    return theme.styled(figure, height=310)
