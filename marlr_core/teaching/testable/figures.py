"""Testing MAR with two coins: completed tables, the two profile likelihoods, and the catch."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from marlr_core.arrays import Floats
from marlr_core.figures import theme
from marlr_core.teaching.shared.drawing import (
    HEIGHT,
    HIDDEN,
    PHI,
    SEEN,
    axis,
    hatching,
    line,
    note,
    picture,
    points,
)
from marlr_core.teaching.testable import model
from marlr_core.teaching.testable.model import Ratio, Story

_STATES = ["t, t", "t, f", "f, t", "f, f"]
_TOP = 660


def story_figure(story: Story, *, expected: Floats | None = None, decimals: int = 0) -> go.Figure:
    """The cases in each state, seen and hidden, with the counts `expected` by a model if given."""
    seen, hidden = story.seen.ravel(), story.hidden.ravel()
    traces = [_stack(seen, "seen", SEEN), _stack(hidden, "hidden", HIDDEN)]
    if expected is not None:
        traces.append(points(_STATES, expected.ravel(), "if independent", PHI, "diamond", 20))
    labels = [
        note(place, _TOP, _count(shown, added, decimals), yanchor="top")
        for place, (shown, added) in enumerate(zip(seen, hidden, strict=True))
    ]
    return picture(
        traces,
        height=HEIGHT - 20,
        barmode="stack",
        annotations=labels,
        xaxis=axis("Faces of A, B", type="category"),
        yaxis=axis(range=[0, _TOP], visible=False),
    )


def _count(seen: float, hidden: float, decimals: int) -> str:
    added = f'<span style="color:{HIDDEN}"><b>+{hidden:.{decimals}f}</b></span>'
    return f"{seen:.0f}" + (f"<br>{added}" if hidden > 0 else "")


def _stack(cases: Floats, name: str, colour: str) -> dict[str, Any]:
    marker = {
        "color": theme.translucent(colour, 0.6),
        "line": {"color": colour, "width": 2},
        "pattern": hatching([colour == HIDDEN] * len(cases)),
    }
    return {"type": "bar", "x": _STATES, "y": cases, "name": name, "marker": marker}


def profiles_figure(table: Floats, fit: Ratio) -> go.Figure:
    """The best log-likelihood at each P(B = t), with and without MAR. LR is the peaks' gap."""
    chances = np.linspace(0.02, 0.7, 69)
    with_mar = fit.lf + fit.ll_fv
    free = [model.saturated(table, chance) for chance in chances]
    tied = [fit.lf + model.face_value(table, chance) for chance in chances]
    gap_at = 0.55
    traces = [
        line(chances, free, "any mechanism (AI&M)", theme.AIM),
        line(chances, tied, "MAR (EM)", theme.EM, dash="dash"),
        line([fit.aim_chance, gap_at], [fit.ll_sat] * 2, "", theme.GREY, 1.5, dash="dot"),
        line([fit.em_chance, gap_at], [with_mar] * 2, "", theme.GREY, 1.5, dash="dot"),
        line([gap_at] * 2, [with_mar, fit.ll_sat], "", theme.OBSERVED, 6),
        points([fit.aim_chance], [fit.ll_sat], "", theme.AIM, "square"),
        points([fit.em_chance], [with_mar], "", theme.EM, "circle"),
    ]
    middle = (with_mar + fit.ll_sat) / 2
    return picture(
        traces,
        annotations=[note(gap_at, middle, "<b>LR</b>", theme.OBSERVED, xanchor="left", xshift=6)],
        xaxis=axis("P(B = t)", range=[0, 0.7]),
        yaxis=axis("Log-likelihood per case", range=[fit.ll_sat - 0.2, fit.ll_sat + 0.02]),
    )


def catch_figure(agreement: float, hidden: float, example_lr: float) -> go.Figure:
    """LR on MCAR tables as the coins grow more alike, traced as far as `agreement`."""
    agreements = np.arange(0.5, agreement + 0.01, 0.025).round(3).tolist()
    curve = [model.mcar_ratio(each, hidden) for each in agreements]
    traces = [
        line(agreements, curve, "MCAR holes", theme.OBSERVED),
        line([0.5, 1], [example_lr] * 2, "our MNAR table", theme.GREY, 3, dash="dash"),
        points([agreement], curve[-1:], "", theme.OBSERVED, "circle", 22),
    ]
    return picture(
        traces,
        xaxis=axis("Chance that the coins agree", PHI, range=[0.49, 1.01]),
        yaxis=axis("LR", theme.OBSERVED, range=[-0.43, 0.02]),
    )
