"""Mystery data: the clues, the checks' p-values and the uncovered mechanism."""

import pandas as pd
import plotly.graph_objects as go

from marlr_core.figures import theme
from marlr_core.figures.lessons.common import HIDDEN, SEEN, Bar, bars
from marlr_core.lessons.mystery_checks import ALPHA, Checks


def _paired_bars(shares: "pd.Series[float]", colour: str, title: str) -> go.Figure:
    flat = [
        Bar(str(name), value, colour, hatched=colour == HIDDEN) for name, value in shares.items()
    ]
    return bars([flat[:2], flat[2:]], title)


def hidden_figure(shares: "pd.Series[float]") -> go.Figure:
    return _paired_bars(shares, HIDDEN, "Share of B hidden")


def heads_figure(shares: "pd.Series[float]") -> go.Figure:
    return _paired_bars(shares, SEEN, "Heads among seen B")


def checks_figure(checks: Checks) -> go.Figure:
    """Each hypothesis with its p-value, and whether that rejects it."""
    tested = {
        "MCAR": checks.mcar_pvalue,
        "MAR and<br>the model": checks.mar_pvalue,
        "The model<br>alone": checks.model_pvalue,
    }
    return bars([[_pvalue_bar(name, pvalue)] for name, pvalue in tested.items()], "p-value")


def _pvalue_bar(name: str, pvalue: float | None) -> Bar:
    if pvalue is None:
        return Bar(name, None, theme.NULL, if_none="can't be tested")
    if pvalue <= ALPHA:
        return Bar(name, pvalue, theme.OBSERVED, "✗ rejected", hatched=True)
    return Bar(name, pvalue, theme.NULL, "not rejected")
