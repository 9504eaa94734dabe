"""An estimate over the shift, and for two groups over a shift in each.

What a mark means is in the legend, above the plot, so that no line can cross a label.
"""

import textwrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from marlr_core.estimates.answer import Answer
from marlr_core.figures import theme
from marlr_core.phrases import shortened

_HEIGHT = 440
# An axis title of this many characters fits a phone.
_LINE = 32
_ODDS_RATIOS = (1000, 100, 10, 3)


def shift_figure(answer: Answer) -> go.Figure | None:
    """The estimate, its band, MAR, the tipping point and the claim. None if no shift moves it."""
    if answer.mar is None or not answer.n_open:
        return None
    estimand, curve, figure = answer.estimand, answer.curve, go.Figure()
    shifts, threshold = curve["shift"].to_numpy(), answer.threshold
    ends = [curve["low"].min(), curve["high"].max(), *([] if threshold is None else [threshold])]
    bottom, top = min(ends), max(ends)
    # The claim's shift is that of all missing values, so it has no place on one group's axis.
    allowed = answer.claim_shifts if estimand.shift_in is None else None
    if allowed:
        left, right = np.clip(allowed[1:], shifts[0], shifts[-1])
        corners = [left, right, right, left], [bottom, bottom, top, top]
        _area(figure, *corners, theme.TRUTH, name="Your claim allows")
    band = [*shifts, *shifts[::-1]], [*curve["low"], *curve["high"][::-1]]
    _area(figure, *band, theme.MAR, name="95% interval")
    figure.add_scatter(
        x=shifts,
        y=curve["estimate"],
        customdata=curve[["low", "high"]],
        mode="lines",
        line={"color": theme.MAR, "width": 3},
        showlegend=False,
        hovertemplate="At %{x:.3~r}: %{y:.4~r} (%{customdata[0]:.4~r} to %{customdata[1]:.4~r})"
        "<extra></extra>",
    )
    if threshold is not None:
        figure.add_scatter(
            x=shifts[[0, -1]],
            y=[threshold] * 2,
            name="No effect" if estimand.threshold is None else "Threshold",
            mode="lines",
            line={"color": theme.NULL, "dash": "dash", "width": 2},
            hoverinfo="skip",
        )
    _mark(figure, _no_shift(answer), answer.mar.estimate, "MAR", theme.MAR, "circle")
    if (point := answer.tipping_point) is not None:
        _mark(figure, point, threshold, f"Tips at {_short(point)}", theme.CRITICAL, "diamond")
    if answer.shifted:
        _mark(figure, estimand.shift, answer.shifted.estimate, "Your shift", theme.MNAR, "square")
    what = "share" if estimand.is_share else shortened([estimand.outcome], 20)[0]
    titles = {"mean": f"Mean {what}", "difference": f"Difference in {what}"}
    figure.update_layout(
        xaxis=_shift_axis(answer, estimand.shift_in, shifts),
        yaxis={
            "title": theme.plain(titles.get(estimand.measure, estimand.measure.capitalize())),
            "type": "log" if estimand.logistic else "linear",
            "tickformat": "~r" if estimand.logistic else None,
        },
    )
    return _finished(figure)


def grid_figure(answer: Answer) -> go.Figure | None:
    """Where the comparison of two groups is significant. None if it is not one, or has no gaps."""
    grid, contrast, threshold = answer.grid, answer.estimand.contrast, answer.threshold
    if grid is None or contrast is None:
        return None
    shifts, figure = grid["first"].unique(), go.Figure()
    square = {name: grid[name].to_numpy().reshape(len(shifts), -1).T for name in grid}
    side = "higher", "lower"
    if answer.estimand.threshold is not None:
        side = (
            f"above {_short(answer.estimand.threshold)}",
            f"below {_short(answer.estimand.threshold)}",
        )
    margins = square["low"] - threshold, threshold - square["high"]
    for margin, word, colour in zip(margins, side, (theme.GOLD, theme.MAR), strict=True):
        if (margin > 0).any():
            figure.add_contour(
                x=shifts,
                y=shifts,
                z=margin,
                # Plotly shades the side that a constraint rules out.
                contours={"type": "constraint", "operation": "<", "value": 0},
                fillcolor=theme.translucent(colour, 0.3),
                line={"color": colour, "width": 2},
                name=f"Significantly {word}",
                hoverinfo="skip",
            )
    figure.add_heatmap(
        x=shifts,
        y=shifts,
        z=square["estimate"],
        customdata=np.dstack([square["low"], square["high"]]),
        opacity=0,
        showscale=False,
        hovertemplate="At %{x:.3~r} and %{y:.3~r}: %{z:.3~r} (%{customdata[0]:.3~r} to "
        "%{customdata[1]:.3~r})<extra></extra>",
    )
    none, asked = _no_shift(answer), answer.estimand
    _mark(figure, none, none, "MAR", theme.MAR, "circle")
    if asked.shift is not None:
        x, y = (asked.shift if asked.shift_in in (None, group) else none for group in contrast)
        _mark(figure, x, y, "Your shift", theme.MNAR, "square")
    first, second = (_shift_axis(answer, group, shifts) for group in contrast)
    figure.update_layout(xaxis=first, yaxis=second)
    return _finished(figure)


def _no_shift(answer: Answer) -> float:
    return float(bool(answer.estimand.event))


def _short(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.12g}".replace("-", "−")


def _shift_axis(answer: Answer, group: str | None, shifts: Any) -> dict[str, Any]:
    contrast = answer.estimand.contrast or ()
    names = dict(zip(contrast, shortened(contrast, 24), strict=True))
    where = "" if group is None else f" in {names[group]}"
    if not answer.estimand.event:
        title = f"Missing values{where}, above MAR's prediction"
        return {"title": _wrapped(title), "range": shifts[[0, -1]]}
    step = next((own for own in _ODDS_RATIOS if own**2 <= 1.01 * shifts[-1]), 3)
    ticks = [1, step, step**2] if step > 3 else [1, 3, 10, 30]
    return {
        "title": _wrapped(f"Odds in the missing cases{where}, relative to MAR's"),
        "type": "log",
        "range": 1.001 * np.log10(shifts[[0, -1]]),
        "tickvals": [*ticks, *(1 / own for own in ticks[1:])],
        "ticktext": [*map(str, ticks), *(f"1/{own}" for own in ticks[1:])],
    }


def _wrapped(title: str) -> str:
    return "<br>".join(map(theme.plain, textwrap.wrap(title, _LINE)))


def _area(figure: go.Figure, x: Any, y: Any, colour: str, name: str) -> None:
    shade = theme.translucent(colour, 0.18)
    figure.add_scatter(
        x=x, y=y, name=name, fill="toself", fillcolor=shade, mode="none", hoverinfo="skip"
    )


def _mark(figure: go.Figure, x: Any, y: Any, name: str, colour: str, symbol: str) -> None:
    marker = {"color": colour, "size": 13, "symbol": symbol}
    figure.add_scatter(x=[x], y=[y], name=name, mode="markers", marker=marker, hoverinfo="skip")


def _finished(figure: go.Figure) -> go.Figure:
    legend = {"traceorder": "normal", "itemclick": False, "itemdoubleclick": False}
    figure.update_layout(legend=legend, showlegend=True, dragmode=False)
    return theme.styled(figure, _HEIGHT)
