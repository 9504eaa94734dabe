"""Mystery data: the clues and the uncovered mechanism."""

import pandas as pd
import plotly.graph_objects as go

from marlr_core.teaching.shared.drawing import HIDDEN, SEEN, Bar, bars


def _paired_bars(shares: "pd.Series[float]", colour: str, title: str, height: int) -> go.Figure:
    flat = [
        Bar(str(name), value, colour, hatched=colour == HIDDEN) for name, value in shares.items()
    ]
    return bars([flat[:2], flat[2:]], title, height)


def hidden_figure(shares: "pd.Series[float]", height: int) -> go.Figure:
    return _paired_bars(shares, HIDDEN, "Share of B hidden", height)


def heads_figure(shares: "pd.Series[float]", height: int) -> go.Figure:
    return _paired_bars(shares, SEEN, "Heads among seen B", height)
