"""The section that asks whether the missing values could change an answer."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from marlr_core.dashboard.analyst.memory import remembered
from marlr_core.dashboard.controls import show
from marlr_core.dashboard.jobs import progress_bar, run_shared, shared_workers
from marlr_core.dashboard.text import literal
from marlr_core.errors import InputError
from marlr_core.figures.sensitivity import estimates_figure, tipping_figure
from marlr_core.networks.models import Model
from marlr_core.sensitivity.assess import Basis, answer, choose_basis
from marlr_core.sensitivity.question import Pairs, Question, default_question
from marlr_core.sensitivity.result import Sensitivity
from marlr_core.table.observations import Observations

_FACTORS = (1.25, 1.5, 2, 3, 5, 10, 20, 50, 100, 1000)
_ODDS_RATIOS = (
    {f"1/{factor}": 1 / factor for factor in reversed(_FACTORS)}
    | {"1 (MAR)": 1.0}
    | {str(factor): float(factor) for factor in _FACTORS}
)


def show_sensitivity(
    frame: pd.DataFrame,
    counts: str | None,
    model: Model,
    *,
    seed: int = 0,
    suggested: Question | None = None,
) -> Sensitivity | None:
    """Draw the section. Returns what it shows, or None while the question has no answer."""

    def new_basis() -> Basis:
        with st.spinner("Preparing the model"):
            return run_shared(lambda: choose_basis(frame, model, counts, seed))

    def new_answer() -> Sensitivity:
        with progress_bar("Fitting") as progress, shared_workers():
            return answer(basis, question, progress)

    try:
        basis = remembered("sensitivity basis", frame, (counts, model, seed), new_basis)
        question = _choose_question(basis.observations, suggested)
        sensitivity = remembered("sensitivity", frame, (basis, question), new_answer)
    except InputError as error:
        st.info(literal(error))
        return None
    st.markdown(literal(sensitivity.summary))
    if not sensitivity.open_cases:
        return sensitivity
    answers, departure = st.columns(2, gap="large")
    with answers:
        show(estimates_figure(sensitivity), "estimates", alt="The probability by each method")
        st.markdown(literal(sensitivity.aim_sentence))
    with departure:
        sensitivity = _show_tipping(sensitivity, suggested or question)
    st.table(sensitivity.to_frame().map(literal), hide_index=True)
    return sensitivity


def _choose_question(observations: Observations, suggested: Question | None) -> Question:
    pairs = {
        f"{name} = {level}": (name, level)
        for name, levels in zip(observations.names, observations.levels, strict=True)
        for level in levels
    }
    if suggested is None or not {*suggested.event, *suggested.given} <= set(pairs.values()):
        suggested = default_question(observations)

    def choose(label: str, default: Pairs, placeholder: str) -> Pairs:
        chosen = st.multiselect(
            label,
            pairs,
            [f"{name} = {level}" for name, level in default],
            key=f"analyst {label} {hash(frozenset(observations.names))}",
            persist_state="session",
            placeholder=placeholder,
            select_all=False,
            help="Levels of one column are joined by *or*, and different columns by *and*.",
        )
        return tuple(pairs[text] for text in chosen)

    left, right = st.columns(2, gap="large")
    with left:
        event = choose("The probability of", suggested.event, "Choose a level")
    with right:
        given = choose("Among cases with", suggested.given, "All cases")
    return Question(event, given)


def _show_tipping(sensitivity: Sensitivity, suggested: Question) -> Sensitivity:
    picture, controls = st.container(), st.columns([3, 2], vertical_alignment="bottom")
    odds_ratio = controls[0].select_slider(
        "How different are the open cases?",
        list(_ODDS_RATIOS),
        "1 (MAR)",
        key="analyst odds ratio",
        persist_state="session",
        help="Multiplies the odds of the event in each case that a missing value leaves open.",
    )
    threshold = controls[1].number_input(
        "My conclusion changes at",
        0.0,
        1.0,
        float(suggested.threshold),
        0.01,
        format="%g",
        key="analyst threshold",
        persist_state="session",
    )
    question = replace(
        sensitivity.question, threshold=threshold, odds_ratio=_ODDS_RATIOS[odds_ratio]
    )
    sensitivity = replace(sensitivity, question=question)
    with picture:
        show(tipping_figure(sensitivity), "tipping", alt="The probability against the odds ratio")
        st.markdown(literal(" ".join(sensitivity.sentences[2:])))
    return sensitivity
