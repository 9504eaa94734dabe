"""The verdict, the evidence for it, and the files to take away."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from marlr_core.analysis.choices import Choices
from marlr_core.analysis.command import command_line
from marlr_core.analysis.pipeline import Analysis
from marlr_core.dashboard.analyst.columns import show_list
from marlr_core.dashboard.analyst.upload import Visit
from marlr_core.dashboard.controls import LARGEST_SEED, show
from marlr_core.dashboard.text import literal
from marlr_core.figures.graph import graph_figure
from marlr_core.figures.verdict import null_figure
from marlr_core.mar.test import MarTest
from marlr_core.report import evidence
from marlr_core.report.document import MOST_EDGES_DRAWN, to_html
from marlr_core.report.methods import methods_paragraph
from marlr_core.report.record import fitted_bif, to_json
from marlr_core.report.result import worded


def choose_settings(visit: Visit, choices: Choices) -> Choices:
    with st.container(horizontal=True, gap="large", vertical_alignment="bottom"):
        resamples = st.selectbox(
            "Resamples",
            [99, 199, 499, 999, 1999],
            1,
            key=f"resamples {visit.token}",
            persist_state="session",
            help="More resamples take longer and make the p-value more exact.",
            width=140,
        )
        alpha = st.selectbox(
            "Level α",
            [0.01, 0.05, 0.1],
            1,
            key=f"alpha {visit.token}",
            persist_state="session",
            width=140,
        )
        seed = st.number_input(
            "Seed", 0, LARGEST_SEED, key=f"seed {visit.token}", persist_state="session", width=140
        )
        power = st.toggle(
            "Measure what a non-rejection is worth",
            key=f"power {visit.token}",
            persist_state="session",
            help="The power: how often the test rejects simulated tables like yours that are not "
            "MAR. It takes many times as long as the test.",
        )
    return replace(choices, resamples=resamples, alpha=alpha, seed=seed, power=power)


def show_verdict(test: MarTest) -> None:
    """Nothing here is green or ticked: no verdict confirms MAR."""
    result = worded(test)
    if result.verdict == "mar-rejected":
        st.badge(result.verdict, icon=":material/report:", color="red")
    elif result.verdict == "model-misfit":
        st.badge(result.verdict, icon=":material/warning:", color="orange")
    else:
        icon = "block" if result.verdict == "untestable" else "question_mark"
        st.badge(result.verdict, icon=f":material/{icon}:", color="gray")
    st.subheader(literal(result.headline), anchor=False)
    st.markdown(literal(result.explanation))
    show_list([*(conflict.sentence for conflict in result.conflicts[:1]), *result.caveats])
    st.markdown(f"**Next step.** {literal(result.next_step)}")
    numbers = f"p = {result.pvalue:.3g}; model check, p = {result.model_pvalue:.3g}. "
    pvalue = numbers if result.n_resamples else ""
    st.caption(f"{pvalue}The model is {evidence.model_in_words(result)}. Change it under “Model”.")


def show_evidence(test: MarTest) -> None:
    result = worded(test)
    show_list(evidence.findings(result))
    pictures, numbers = st.columns(2, gap="large")
    with pictures:
        if len(result.null_distribution):
            show(null_figure(result), "null", alt="The statistic among its resampled values")
    with numbers if len(result.null_distribution) else pictures:
        rows = [*evidence.pvalue_rows(result), *evidence.term_rows(result)]
        table = pd.DataFrame(rows, columns=evidence.COLUMNS).map(literal)
        st.table(table, hide_index=True, border="horizontal")
    if result.learned and result.structure and len(result.structure.edges) <= MOST_EDGES_DRAWN:
        st.markdown("**The model that was learned**")
        figure = graph_figure(result.structure.names, result.structure.edges)
        show(figure, "learned graph", alt="The graph of the learned model")


def show_downloads(analysis: Analysis, *, with_data: bool) -> None:
    """Each file is made only when its button is pressed."""
    source, stem = analysis.source, PurePath(analysis.source.name).stem
    download = partial(st.download_button, on_click="ignore", icon=":material/download:")
    with st.container(horizontal=True):
        report, record = partial(to_html, analysis), partial(to_json, analysis)
        download("Report (HTML)", report, f"{stem}-report.html", "text/html", type="primary")
        download("Result (JSON)", record, f"{stem}-result.json", "application/json")
        if analysis.result.fit is not None:
            download(
                "Fitted network (BIF)",
                lambda: fitted_bif(analysis) or "",
                f"{stem}.bif",
                "text/plain",
            )
        if with_data:
            download("The example's data (CSV)", source.data, source.name, "text/csv")
    st.markdown("**A paragraph for your methods section**")
    st.code(methods_paragraph(analysis), language=None, wrap_lines=True)
    st.markdown("**The command that repeats this analysis**, in the folder that holds the file")
    st.code(command_line(source.path, analysis.choices), language=None, wrap_lines=True)
