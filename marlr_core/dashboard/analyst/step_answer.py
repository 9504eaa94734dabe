"""Step 4: the analyst's number, over a shift that they drag."""

import math

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from marlr_core.dashboard.analyst import work
from marlr_core.dashboard.analyst.question import ask, show_question, suggest
from marlr_core.dashboard.analyst.visit import Visit
from marlr_core.dashboard.analyst.widgets import (
    control,
    drawer,
    lead,
    refuse,
    say,
    select,
    show_table,
    step_button,
)
from marlr_core.dashboard.controls import show
from marlr_core.dashboard.jobs import run_shared
from marlr_core.diagnosis.diagnose import Diagnosis
from marlr_core.errors import InputError
from marlr_core.estimates.answer import Answer
from marlr_core.figures.estimates import grid_figure, shift_figure
from marlr_core.report import estimates
from marlr_core.report.estimate_phrases import shown, span

_ODDS_RATIOS = (1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 300, 1000)
# The slider has at least this many stops on either side of MAR.
_STOPS = 20


def show_answer(visit: Visit, found: Diagnosis) -> None:
    work.kept(visit, "Looking for an outcome", lambda: found.dropout)
    suggest(visit, found)
    picture, side = st.columns([2, 1], gap="medium")
    with side:
        show_question(visit, found.table)
    with picture:
        try:
            if answer := work.answer(visit, found, visit.in_force(found.table)):
                _show_estimate(visit, answer)
            else:
                lead("Choose the outcome whose mean, share or difference you want to report.")
        except InputError as error:
            refuse(error)
            if visit.by_network or visit.choices.claims:
                st.markdown("Change your question here, or your claim or network in step 3.")
                step_button(visit, 3, is_next=False)
            else:
                st.markdown("Change your question here, or the columns in step 1.")
                step_button(visit, 1, is_next=False)
            return
    step_button(visit, 5)


def main_point(answer: Answer) -> str:
    """With nothing to tip at, what a claim makes of the number matters most."""
    is_corrected = answer.claim and not answer.tipping
    return estimates.claim_sentence(answer) if is_corrected else estimates.sentence(answer)


def _show_estimate(visit: Visit, answer: Answer) -> None:
    def compute() -> tuple[list[str], str, go.Figure | None, pd.DataFrame]:
        said = estimates.sentences(answer), main_point(answer)
        return *said, shift_figure(answer), estimates.side_by_side(answer)

    # No bar here: it would shake the picture at each move of the slider.
    drawn = visit.remembered("drawn", answer, lambda: run_shared(compute))
    sentences, second, figure, frame = drawn
    with st.container(gap=None):
        lead(sentences[0])
        say(second)
    if figure:
        # The slider asks the axis's question, and both must fit the first screen.
        figure.update_layout(height=280, xaxis_title=None)
        with st.container(gap="xsmall"):
            show(figure, "shift", alt="The estimate as the missing values depart from MAR")
            _show_slider(visit, answer)
            st.markdown(_at_the_shift(answer))
    show_table(frame)
    # The yardstick speaks of the tipping point, which is therefore said again.
    say(*(own for own in sentences[1:] if own != second or estimates.yardstick(answer)))
    if figure and answer.estimand.contrast:
        with (opened := drawer(visit, "A shift of its own in each group")):
            if opened.open and (
                grid := work.kept(
                    visit, "Shifting both groups", lambda: grid_figure(answer), answer
                )
            ):
                show(grid, "grid", alt="Where the comparison is significant, over both shifts")


def _at_the_shift(answer: Answer) -> str:
    if (own := answer.shifted) is None:
        return "Drag the slider to leave MAR."
    number, interval = shown(answer, own.estimate), span(answer, own.low, own.high)
    return f"At your shift, the {answer.estimand.measure} is **{number}** ({interval})."


def _show_slider(visit: Visit, answer: Answer) -> None:
    asked = answer.estimand
    none = float(bool(asked.event))
    shift = none if asked.shift is None else asked.shift
    if asked.event:
        label = "Shift: the odds in the missing cases are so many times what MAR predicts"
        ratios = [own for own in _ODDS_RATIOS if own <= 1.001 * answer.reach[1]]
        stops = [*ratios, *(float(f"{1 / own:.2g}") for own in ratios)]
    else:
        label = "Shift: the missing values are this much higher than MAR predicts"
        stops = _round_stops(answer.reach[1])
    with st.container(horizontal=True, gap="medium"):
        control(
            visit,
            st.select_slider,
            label,
            float(shift),
            lambda value: ask(visit, shift=None if value == none else value),
            options=sorted({none, shift, *map(float, stops)}),
            format_func=lambda value: f"{value:,.12g}".replace("-", "−"),
        )
        if asked.contrast:
            select(
                visit,
                "Shift in",
                asked.contrast,
                asked.shift_in,
                lambda group: ask(visit, shift_in=group),
                empty="Both groups",
                width=180,
            )


def _round_stops(reach: float) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    if not reach > 0:
        return [-1.0, 1.0]
    power = 10.0 ** math.floor(math.log10(reach / _STOPS))
    step = max(own * power for own in (1, 2, 5) if own == 1 or own * power <= reach / _STOPS)
    last = int(reach / step)
    return [float(f"{k * step:.6g}") for k in range(-last, last + 1)]
