"""What the lessons' pictures share: large type, one colour a quantity, and labelled bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go

from marlr_core.figures import theme

PHI = theme.TRUTH
PSI = theme.PURPLE
ESTIMATE = theme.COMPLETE_CASES
SEEN = theme.RECORDED
HIDDEN = theme.MISSING

HEIGHT = 365
FONT = {"size": 19}
UNIT_RANGE: dict[str, Any] = {"range": [-0.02, 1.02], "tickvals": [0, 0.25, 0.5, 0.75, 1]}


def axis(title: str = "", colour: str | None = None, **more: Any) -> dict[str, Any]:
    """An axis that reads from the back of a hall, and that a finger scrolls past."""
    font = FONT | ({"color": colour} if colour else {})
    heading = {"text": title, "font": font, "standoff": 14}
    return {"title": heading, "tickfont": FONT, "fixedrange": True} | more


def note(x: float, y: float, text: str, colour: str | None = None, **more: Any) -> dict[str, Any]:
    """A label set on the picture itself."""
    font = FONT | ({"color": colour} if colour else {})
    return {"x": x, "y": y, "text": text, "font": font, "showarrow": False} | more


def line(x: Any, y: Any, name: str, colour: str, width: float = 4, **more: Any) -> dict[str, Any]:
    """A line, which the legend lists if it has a name."""
    style = {"color": colour, "width": width} | more
    return {"x": x, "y": y, "mode": "lines", "line": style, "name": name, "showlegend": bool(name)}


def points(x: Any, y: Any, name: str, colour: str, symbol: str, size: int = 18) -> dict[str, Any]:
    """Markers, which the legend lists if they have a name."""
    marker = {"color": colour, "symbol": symbol, "size": size, "line": {"width": 2}}
    if not symbol.endswith("open"):
        marker["line"] = {"width": 1.5, "color": "white"}
    listing = {"name": name, "showlegend": bool(name)}
    return {"x": x, "y": y, "mode": "markers", "marker": marker, "cliponaxis": False} | listing


def picture(traces: Sequence[dict[str, Any]], height: int = HEIGHT, **layout: Any) -> go.Figure:
    defaults = {
        "font": FONT,
        "legend": {"font": FONT, "traceorder": "normal", "itemclick": False},
        "hovermode": False,
        "margin": {"t": 8},
    }
    return theme.unchecked(traces, defaults | layout, height)


@dataclass(frozen=True)
class Bar:
    """A probability with its own label, so that no legend is needed."""

    name: str
    value: float | None
    colour: str
    remark: str = ""
    hatched: bool = False

    @property
    def label(self) -> str:
        if self.value is None:
            return " no estimate"
        return f" <b>{self.value:.3f}</b> {self.remark} "


def bars(groups: Sequence[Sequence[Bar]], title: str, height: int = HEIGHT) -> go.Figure:
    """Horizontal bars from 0, with a gap between groups."""
    flat = [bar for group in groups for bar in group]
    gaps = [0.5 * number for number, group in enumerate(groups) for _ in group]
    places = [place + gap for place, gap in enumerate(gaps)]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [bar.value or 0 for bar in flat],
        "y": places,
        "marker": {
            "color": [theme.translucent(bar.colour, 0.45) for bar in flat],
            "line": {"color": [bar.colour for bar in flat], "width": 2},
            "pattern": hatching([bar.hatched for bar in flat]),
        },
    }
    # From the axis, since a phone has no room for a label beyond the end of a bar.
    labels = [
        note(0, place, bar.label, xanchor="left") for bar, place in zip(flat, places, strict=True)
    ]
    return picture(
        [trace],
        height,
        annotations=labels,
        xaxis=axis(title, range=[0, 1.01]),
        yaxis=axis(
            tickvals=places,
            ticktext=[bar.name for bar in flat],
            range=[places[-1] + 0.6, -0.6],
            showgrid=False,
        ),
    )


def hatching(hatched: Sequence[bool]) -> dict[str, Any]:
    """Stripes, which tell bars apart without colour."""
    return {"shape": ["/" if flag else "" for flag in hatched], "solidity": 0.25, "size": 10}
