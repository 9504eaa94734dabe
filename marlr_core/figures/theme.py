"""The one look of every figure: a colour for each meaning, and a common layout."""

import html
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

# Mid-tones of the Okabe-Ito hues, each with a contrast of at least 3:1 on both page backgrounds.
BLUE = "#2B7FC3"
ORANGE = "#D55E00"
GREEN = "#00926B"
PURPLE = "#B8629B"
GOLD = "#B58500"
GREY = "#7F8794"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, GOLD, GREY)

# Mechanisms
MCAR = GREY
MAR = BLUE
MNAR = ORANGE
# Estimates
TRUTH = GREEN
EM = BLUE
AIM = PURPLE
COMPLETE_CASES = GOLD
# Cells
RECORDED = BLUE
MISSING = ORANGE
# Tests
NULL = GREY
OBSERVED = ORANGE
CRITICAL = PURPLE

_FONT_SIZE = 15


def translucent(colour: str, opacity: float) -> str:
    """A `#RRGGBB` colour that lets the page show through."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: object) -> str:
    """Escape text for a Plotly label, where tags, `$` and `%{}` would otherwise be live."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%", "&#37;")


def styled(figure: go.Figure, height: int = 360) -> go.Figure:
    """Give the figure the common look. Whatever its own layout sets is kept.

    No text colour is set, so the page's light or dark theme decides it.
    """
    figure.layout = _styled_layout(figure.layout.to_plotly_json(), height)
    return figure


def unchecked(traces: Sequence[dict[str, Any]], layout: dict[str, Any], height: int) -> go.Figure:
    """`styled`, for a figure that a whole class redraws: Plotly's checks cost half of an answer.

    Shorthands such as `marker_color`, or a title as a string, are not expanded.
    """
    return go.Figure(list(traces), _styled_layout(layout, height), _validate=False)


def _styled_layout(layout: dict[str, Any], height: int) -> dict[str, Any]:
    font = {"size": _FONT_SIZE}
    axis = {
        "automargin": True,
        "gridcolor": translucent(GREY, 0.2),
        "tickfont": font,
        "title": {"font": font, "standoff": 14},
        "zeroline": False,
    }
    defaults = {
        "font": font,
        "margin": {"l": 8, "r": 8, "t": 36, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": font},
    }
    # Streamlit overwrites a template's values, so the defaults go into the layout itself.
    fixed = {"height": height, "template": {"layout": {"colorway": SERIES}}}
    axes = {"xaxis", "yaxis", *(name for name in layout if name[1:5] == "axis")}
    return _filled(layout, defaults | dict.fromkeys(axes, axis)) | fixed


def _filled(chosen: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """`chosen`, with `defaults` in its gaps at every depth."""
    return defaults | {
        name: _filled(value, defaults.get(name, {})) if isinstance(value, dict) else value
        for name, value in chosen.items()
    }
