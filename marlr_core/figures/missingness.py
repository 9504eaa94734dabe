"""Pictures of which values are missing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from marlr_core.diagnosis.patterns import MissingRates, Patterns
from marlr_core.figures import theme

_PATTERNS_SHOWN = 20
_COLUMNS_SHOWN = 20
_ROW_PIXELS = 24
_SHADES = [[0, theme.translucent(theme.GREY, 0.15)], [1, theme.MISSING]]


def pattern_matrix(patterns: Patterns) -> go.Figure:
    """A row for each common pattern, and a last one that averages the rest."""
    rates = patterns.rates()
    columns = [int(index) for index in np.argsort(-rates, kind="stable") if rates[index] > 0]
    rows = list(patterns.missing[:_PATTERNS_SHOWN].astype(np.float64))
    labels = [_cases(cases, patterns.n) for cases in patterns.cases[:_PATTERNS_SHOWN]]
    title = "Cases"
    if len(rest := patterns.cases[_PATTERNS_SHOWN:]):
        rows.append(patterns.rates(_PATTERNS_SHOWN))
        labels.append(_cases(rest.sum(), patterns.n))
        title += f" (last row: the average of {len(rest):,} rarer patterns)"
    names = [patterns.columns[index] for index in columns]
    hover = [f"{theme.plain(patterns.columns[i])}: {rates[i]:.1%} missing in all" for i in columns]
    heatmap = go.Heatmap(
        z=np.array(rows)[:, columns],
        zmin=0,
        zmax=1,
        colorscale=_SHADES,
        showscale=False,
        xgap=1,
        ygap=2,
        hovertext=[hover] * len(rows),
        hoverinfo="text",
    )
    layout = {
        "xaxis": _across(names) | {"title": "Columns with missing values (orange: missing)"},
        "yaxis": _down(labels) | {"title": title},
    }
    return theme.styled(go.Figure(heatmap, layout), 150 + _ROW_PIXELS * max(4, len(rows)))


def combinations_figure(patterns: Patterns) -> go.Figure:
    """The commonest combinations of missing columns, as bars."""
    commonest = patterns.commonest()
    bars = go.Bar(
        x=commonest["cases"].tolist(),
        orientation="h",
        marker_color=theme.MISSING,
        text=[_cases(cases, patterns.n) for cases in commonest["cases"]],
        hovertext=[theme.plain(label) for label in commonest["missing"]],
        hoverinfo="text",
    )
    layout = {
        "xaxis": {"title": "Cases that lack exactly these columns"},
        "yaxis": _down([_short(label, 60) for label in commonest["missing"]]),
    }
    return theme.styled(go.Figure(bars, layout), 90 + 30 * max(2, len(commonest)))


def rates_figure(rates: MissingRates) -> go.Figure:
    """The share missing in each column, at each level of another."""
    shown, columns = rates.rates[:_COLUMNS_SHOWN], rates.columns[:_COLUMNS_SHOWN]
    hover = [
        [
            theme.plain(f"{column} at {group}: {rate:.1%} of {cases:,.0f} cases")
            for group, cases, rate in zip(rates.groups, rates.cases, row, strict=True)
        ]
        for column, row in zip(columns, shown, strict=True)
    ]
    roomy = len(rates.groups) <= 16
    heatmap = go.Heatmap(
        z=shown,
        zmin=0,
        colorscale=_SHADES,
        colorbar={"tickformat": ".1~%", "title": "Missing", "thickness": 12},
        xgap=1,
        ygap=2,
        texttemplate="%{z:.1%}" if roomy else None,
        hovertext=hover,
        hoverinfo="text",
    )
    across = _across(rates.groups) | {"title": theme.plain(rates.by)}
    if len(rates.groups) <= 8:
        across["ticktext"] = [
            f"{label}<br>{cases:,.0f} cases"
            for label, cases in zip(across["ticktext"], rates.cases, strict=True)
        ]
    down = _down([_short(column, 30) for column in columns])
    if len(rates.columns) > len(columns):
        down["title"] = f"The {len(columns)} most uneven of {len(rates.columns)} columns"
    figure = go.Figure(heatmap, {"xaxis": across, "yaxis": down})
    return theme.styled(figure, 130 + _ROW_PIXELS * max(4, len(columns)))


def _cases(cases: float, total: float) -> str:
    return f"{cases:,.0f} ({cases / total:.1%})"


def _short(text: str, length: int) -> str:
    """Escaped, and cut in the middle, since survey items differ at either end."""
    half = length // 2
    return theme.plain(text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}")


def _ticks(labels: Sequence[str]) -> dict[str, Any]:
    """Labels by position, so that equal or number-like ones stay apart."""
    return {"tickvals": list(range(len(labels))), "ticktext": list(labels), "showgrid": False}


def _across(names: Sequence[str]) -> dict[str, Any]:
    axis = _ticks([_short(name, 20) for name in names]) | {"side": "top"}
    if len(names) > 40:
        axis |= {"tickangle": -90, "tickfont": {"size": 10}}
    return axis


def _down(labels: Sequence[str]) -> dict[str, Any]:
    return _ticks(labels) | {"autorange": "reversed"}
