"""Lesson 3: whether data are MAR depends on what else was written down."""

import plotly.graph_objects as go
import streamlit as st

from marlr_core.dashboard import controls
from marlr_core.figures import theme
from marlr_core.teaching.shared.drawing import ESTIMATE, PHI, PSI
from marlr_core.teaching.shared.frame import (
    Prediction,
    ask,
    chance,
    conclude,
    formula,
    number,
    stage,
    strong,
    tint,
)
from marlr_core.teaching.shared.graph import small_graph
from marlr_core.teaching.xray import figures
from marlr_core.teaching.xray.model import (
    FRACTURE,
    FRACTURE_RATE,
    PATIENTS,
    SWELLING,
    TAKEN,
    Clinic,
)

_PLACES = {FRACTURE: (0.2, 0.2), SWELLING: (0.5, 0.82), TAKEN: (0.82, 0.2)}


def _clinic() -> Clinic:
    st.markdown(
        f"{PATIENTS:,} patients have hurt an ankle. Only an X-ray shows a fracture, and the doctor"
        " orders one by the swelling."
    )
    recorded = st.checkbox("**Record the swelling**", key="recorded", bind="query-params")
    swollen = chance("Chance of an X-ray if swollen", PSI, 0.9, key="xray_swollen")
    return Clinic(
        swollen, chance("Chance of an X-ray if not", PSI, 0.1, key="xray_other"), recorded
    )


def _show(clinic: Clinic, figure: go.Figure, alt: str) -> None:
    places = {name: at for name, at in _PLACES.items() if clinic.recorded or name != SWELLING}
    chart, drawing = st.columns([3, 2], vertical_alignment="center")
    with chart:
        controls.show(figure, "picture", alt=alt)
    with drawing:
        controls.show(small_graph(places, clinic.edges, TAKEN), "graph", alt="The graph")


def _estimate(prediction: Prediction, key: str) -> None:
    ask(prediction, key=key)
    left, right = stage()
    with left:
        clinic = _clinic()
    with right:
        _show(clinic, figures.estimate_figure(clinic), "Fracture rates")
        terms = [
            rf"\tfrac{{{group.patients.sum():.0f}}}{{{PATIENTS}}}"
            rf" \cdot {tint(number(group.fracture_rate), ESTIMATE)}"
            for group in clinic.groups()
        ]
        estimate = tint(number(clinic.estimate()), theme.EM)
        formula(rf"\text{{estimate}} = {' + '.join(terms)} = {estimate}")
        conclude(_outcome(clinic))


def _outcome(clinic: Clinic) -> str:
    estimate = clinic.estimate()
    if estimate is None:
        low, high = (strong(end, theme.EM) for end in clinic.estimate_range())
        return (
            "**MAR** holds, but a group with no X-rays has no one to speak for it. The fracture"
            f" rate could be anything from {low} to {high}."
        )
    found, truth = strong(estimate, theme.EM), strong(FRACTURE_RATE, PHI)
    if not clinic.is_mar:
        return f"**Not MAR.** The X-rays put the fracture rate at {found}, but it is {truth}."
    if clinic.recorded:
        return f"**MAR.** Each group's X-rays speak for that group. Weighted by size: {found}."
    return f"**MCAR.** The doctor ignores the swelling, so the X-rays give the true {found}."


def record() -> None:
    prediction = Prediction(
        "Write down the swelling too, but take no more X-rays. The bias will",
        ("stay", "shrink", "vanish"),
        "vanish",
        "The holes are the same, but their whole cause is now on record. That makes them MAR.",
        {"recorded": True, "xray_swollen": 0.9, "xray_other": 0.1},
    )
    _estimate(prediction, "record")


def why() -> None:
    ask(
        Prediction(
            "Swelling is recorded, but an odd doctor X-rays mostly the unswollen. Is that MAR?",
            ("yes", "no"),
            "yes",
            "Any rule is MAR if it uses only what is on record. Untick the box to see it fail.",
            {"recorded": True, "xray_swollen": 0.3, "xray_other": 0.8},
        ),
        key="why",
    )
    left, right = stage()
    with left:
        clinic = _clinic()
    with right:
        _show(clinic, figures.chances_figure(clinic), "Chances of an X-ray")
        broken, whole = (tint(number(rate), PSI) for rate in clinic.groups()[0].xray_rates)
        given = "swollen, " * clinic.recorded
        relation = "=" if clinic.is_mar else r"\ne"
        formula(
            rf"P(\text{{X-ray}} \mid \text{{{given}broken}}) = {broken} {relation} {whole}"
            rf" = P(\text{{X-ray}} \mid \text{{{given}whole}})"
        )
        conclude(
            "**MAR.** Among patients who look alike on record, a fracture does not change the"
            " chance of an X-ray."
            if clinic.is_mar
            else "**Not MAR.** With only the X-ray on record, its chance depends on what it shows."
        )


def limit() -> None:
    prediction = Prediction(
        "Record the swelling, but never X-ray an ankle without it. Is MAR enough?",
        ("yes", "no"),
        "no",
        "MAR lets the seen stand in for the hidden, so every group needs some who are seen.",
        {"recorded": True, "xray_swollen": 0.9, "xray_other": 0.0},
    )
    _estimate(prediction, "limit")
