"""From an analyst's file to a verdict, and to a paragraph for their paper."""

from dataclasses import replace

import streamlit as st

from marlr_core.analysis.pipeline import Analysis
from marlr_core.dashboard.analyst import steps
from marlr_core.dashboard.analyst.patterns import show_patterns
from marlr_core.dashboard.analyst.sensitivity import show_sensitivity
from marlr_core.dashboard.analyst.upload import choose_file
from marlr_core.dashboard.analyst.verdict import show_downloads, show_evidence, show_verdict

st.title("Test your data")
visit = choose_file()
if visit is None:
    st.stop()

overview, status = st.container(), st.container(key="verdict")
read, patterns, model, evidence, answer, downloads = st.tabs(
    [
        "What was read",
        "Missing values",
        "Model",
        "Evidence",
        "Does it change my answer?",
        "Take it away",
    ]
)
with steps.stopping_at_bad_input(status):
    with read:
        columns = st.container()
        choices, prepared = steps.read_and_prepare(visit, status)
    try:
        with model:
            choices, prepared = steps.state_model(visit, choices, prepared, status)
    finally:  # What was read stays in view while the model is at fault.
        steps.show_reading(prepared, overview, columns)
    with patterns:
        group_by = show_patterns(prepared.frame, prepared.counts)
    with status.container(border=True):
        result = steps.run_test(prepared, choices)
        show_verdict(result)
        power = steps.measure_power(result, choices)

with evidence:
    show_evidence(result)
with answer:
    suggested = visit.example.question if visit.example else None
    sensitivity = show_sensitivity(
        prepared.frame, prepared.counts, choices.model, seed=choices.seed, suggested=suggested
    )
with downloads:
    question = sensitivity.question if sensitivity else None
    choices = replace(choices, question=question, group_by=group_by)
    analysis = Analysis(visit.source, choices, prepared, result, power, sensitivity)
    show_downloads(analysis, with_data=visit.example is not None)
