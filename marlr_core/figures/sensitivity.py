"""One probability under four sets of assumptions, and its tipping curve."""

import numpy as np
import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.sensitivity.result import Sensitivity
from marlr_core.sensitivity.tipping import ODDS_RATIOS

_COLOURS = (theme.COMPLETE_CASES, theme.EM, theme.AIM, theme.BOUNDS)
_HEIGHT = 320


def estimates_figure(sensitivity: Sensitivity) -> go.Figure:
    """A dot for a single answer, a bar for a range, and a thin line for the 95% interval."""
    figure = go.Figure()
    for estimate, colour in zip(sensitivity.estimates, _COLOURS, strict=True):
        row = [theme.plain(estimate.method)] * 2
        figure.add_scatter(
            x=estimate.interval,
            y=row,
            mode="lines+markers",
            line={"color": colour, "width": 2},
            marker={"symbol": "line-ns-open", "size": 10},
        )
        figure.add_scatter(
            x=[estimate.low, estimate.high],
            y=row,
            mode="markers" if estimate.low == estimate.high else "lines",
            line={"color": colour, "width": 14},
            marker={"color": colour, "size": 14},
        )
        middle = (estimate.low + estimate.high) / 2
        figure.add_annotation(x=middle, y=row[0], text=estimate.text, yshift=20, showarrow=False)
    figure.update_traces(hoverinfo="x")
    figure.update_layout(
        showlegend=False,
        xaxis_title="Probability, with its 95% interval",
        yaxis={"range": [len(_COLOURS) - 0.6, -0.7], "showgrid": False},
    )
    return theme.styled(figure, _HEIGHT)


def tipping_figure(sensitivity: Sensitivity) -> go.Figure:
    """The answer against the odds ratio, between the bounds."""
    tipping, question, bounds = sensitivity.tipping, sensitivity.question, sensitivity.bounds
    lows, highs = np.array([tipping.interval(ratio) for ratio in ODDS_RATIOS]).T
    figure = go.Figure()
    figure.add_scatter(
        x=[*ODDS_RATIOS, *ODDS_RATIOS[::-1]],
        y=[*lows, *highs[::-1]],
        fill="toself",
        fillcolor=theme.translucent(theme.EM, 0.18),
        mode="none",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=ODDS_RATIOS,
        y=tipping.imputation.curve(),
        line={"color": theme.EM, "width": 3},
        hovertemplate="%{x:.3~g} times the odds: %{y:.4f}<extra></extra>",
    )
    answer = tipping.at(question.odds_ratio)
    figure.add_scatter(
        x=[question.odds_ratio],
        y=[answer],
        mode="markers+text",
        text=[f"{answer:.4f}"],
        textposition="bottom right" if 2 * answer > bounds.low + bounds.high else "top left",
        marker={"color": theme.OBSERVED, "size": 14},
        cliponaxis=False,
        hoverinfo="skip",
    )
    dotted = {"color": theme.BOUNDS, "dash": "dot", "width": 1.5}
    for height, text, place in (
        (bounds.low, "lower bound", "top right"),
        (bounds.high, "upper bound", "bottom left"),
    ):
        figure.add_hline(height, line=dotted, annotation_text=text, annotation_position=place)
    if bounds.interval[0] <= question.threshold <= bounds.interval[1]:
        line = {"color": theme.CRITICAL, "dash": "dash", "width": 2}
        figure.add_hline(question.threshold, line=line, annotation_text="threshold")
    figure.update_layout(
        showlegend=False,
        xaxis={
            "type": "log",
            "range": [-3.3, 3.3],
            "title": "Odds in the open cases, relative to MAR",
            "tickvals": [0.001, 0.01, 0.1, 1, 10, 100, 1000],
            "ticktext": ["1/1000", "1/100", "1/10", "MAR", "10", "100", "1000"],
        },
        yaxis_title="Probability",
    )
    return theme.styled(figure, _HEIGHT)
