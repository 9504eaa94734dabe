"""The section that shows which values are missing."""

import pandas as pd
import streamlit as st

from marlr_core.dashboard.analyst.memory import remembered
from marlr_core.dashboard.controls import show
from marlr_core.dashboard.jobs import run_shared
from marlr_core.diagnosis.patterns import find_patterns, missing_rates, most_telling_column
from marlr_core.figures.missingness import combinations_figure, pattern_matrix, rates_figure


def show_patterns(frame: pd.DataFrame, counts: str | None) -> str | None:
    """Draw the section. Returns the column that the cases are grouped by, if any is missing."""
    patterns, telling = remembered(
        "patterns",
        frame,
        counts,
        lambda: run_shared(
            lambda: (find_patterns(frame, counts), most_telling_column(frame, counts))
        ),
    )
    st.markdown(patterns.sentence)
    if not patterns.missing.any():
        return None
    matrix, combinations, groups = st.tabs(["Patterns", "Commonest combinations", "By group"])
    with matrix:
        show(pattern_matrix(patterns), "pattern matrix", alt="Missing columns in each pattern")
    with combinations:
        show(combinations_figure(patterns), "combinations", alt="Cases in each combination")
    with groups:
        by = st.selectbox(
            "Missing rate by the levels of",
            patterns.columns,
            patterns.columns.index(telling),
            key=f"analyst group by {hash(patterns.columns)}",
            persist_state="session",
            width=360,
        )
        rates = remembered(
            "rates",
            frame,
            (counts, by),
            lambda: run_shared(lambda: missing_rates(frame, by, counts)),
        )
        if rates.columns:
            show(rates_figure(rates), "missing rates", alt="Missing rate of each column by group")
            st.caption(
                "Rates that differ between recorded levels, by more than chance, speak against "
                "*completely* random missingness. MAR allows them."
            )
        else:
            st.markdown("No other column has missing values. Choose another column to group by.")
    return by
