"""Axes of the user's own names, narrow enough for a phone."""

from collections.abc import Iterable, Sequence
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.phrases import shortened

# So many characters in this size take two fifths of a screen 390 pixels wide.
LINE, FONT = 21, {"size": 13}
BARE = {"showgrid": False, "fixedrange": True, "ticks": ""}


def labels(names: Sequence[str], lines: int = 1, width: int = LINE) -> list[str]:
    """Shortened, wrapped and escaped. Unequal names stay unequal."""
    return [
        "<br>".join(map(theme.plain, _wrapped(name, lines, width)))
        for name in shortened(names, lines * width)
    ]


def down(texts: Sequence[str]) -> dict[str, Any]:
    """A row for each text, from the top. Rows go by position, so that equal texts stay apart."""
    return {
        "tickvals": list(range(len(texts))),
        "ticktext": list(texts),
        "tickfont": FONT,
        "ticklabelstandoff": 6,
        "range": [len(texts) - 0.5, -0.5],
        **BARE,
    }


def across(texts: Sequence[str]) -> dict[str, Any]:
    """For traces whose x is these distinct texts. Plotly shows as many as fit."""
    return {
        "type": "category",
        "categoryarray": list(texts),
        "tickfont": FONT,
        **BARE,
    }


def titled(text: str) -> dict[str, Any]:
    return {"title": {"text": text, "font": FONT, "standoff": 8}}


def key(entries: Iterable[tuple[str, str, str]]) -> dict[str, Any]:
    """A legend of (sign, colour, text), as an annotation: Plotly's own wraps over a narrow plot."""
    text = "\u2003".join(
        f'<span style="color:{colour};font-size:19px">{sign}</span> {name}'
        for sign, colour, name in entries
    )
    place = {"xref": "paper", "x": 1, "xanchor": "right", "yref": "paper", "y": 1, "yshift": 4}
    return place | {"yanchor": "bottom", "text": text, "font": FONT, "showarrow": False}


def lines_for(names: Sequence[str]) -> int:
    return 1 if max(map(len, names), default=0) <= LINE else 2


def empty(text: str) -> go.Figure:
    """In place of a figure that has nothing to show."""
    hidden: dict[str, Any] = {"visible": False}
    note = {"text": text, "showarrow": False, "xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
    layout = {"xaxis": hidden, "yaxis": hidden, "annotations": [note], "margin": {"t": 8}}
    return theme.styled(go.Figure(layout=layout), 60)


def _wrapped(name: str, lines: int, width: int) -> list[str]:
    for room in range(width, len(name)):
        if len(parts := wrap(name, room)) <= lines:
            return parts
    return [name]
