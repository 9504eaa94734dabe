"""Step 5: the files and the lines that repeat the analysis.

It has no field to type in, and its buttons appear only once their analysis is complete.
"""

import io
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from marlr_core.analysis.pipeline import Analysis
from marlr_core.dashboard.analyst import work
from marlr_core.dashboard.analyst.step_answer import main_point
from marlr_core.dashboard.analyst.verdict import show_headline
from marlr_core.dashboard.analyst.visit import Visit
from marlr_core.dashboard.analyst.widgets import button, refuse, remember, say, step_button
from marlr_core.dashboard.jobs import stop_if_abandoned
from marlr_core.diagnosis.diagnose import Diagnosis
from marlr_core.errors import InputError
from marlr_core.report import estimates
from marlr_core.report.document import to_html
from marlr_core.report.methods import methods_paragraph
from marlr_core.report.record import fitted_bif, to_json, write_imputed
from marlr_core.report.repeat import command_line, python_lines


def show_take_away(visit: Visit, found: Diagnosis) -> None:
    slot = st.empty()  # Takes the earlier buttons away while the work goes on.
    try:
        analysis = work.analysis(visit, found)
        result = work.words(visit, analysis.result)
        texts = work.kept(visit, "Writing the report", partial(_texts, analysis), analysis.choices)
    except InputError as error:
        with slot.container():
            refuse(error)
            st.markdown("Change that in the step where you chose it.")
            with st.container(horizontal=True):
                for step in (2, 3, 4):
                    step_button(visit, step, is_next=False)
        return
    with slot.container():
        with st.container(gap="xsmall"):
            show_headline(result)
            say(texts["answer"])
        _show_downloads(visit, analysis, texts)
        st.markdown("**A paragraph for your methods section**")
        st.container(key="methods").code(texts["methods"], language=None, wrap_lines=True)
        command, python = st.columns(2)
        command.markdown("**The command that repeats this**, in the folder that holds the file")
        command.code(texts["command"], language=None, wrap_lines=True)
        python.markdown("**The same in Python**")
        python.code(texts["python"], wrap_lines=True)


def _texts(analysis: Analysis) -> dict[str, str]:
    answer = analysis.answer
    said = [estimates.headline(answer), main_point(answer)] if answer else []
    return {
        "answer": " ".join(said),
        "methods": methods_paragraph(analysis),
        "command": command_line(analysis.source.path, analysis.choices),
        "python": python_lines(analysis),
        "json": to_json(analysis),
        "html": to_html(analysis),
        "bif": fitted_bif(analysis) if analysis.result.fit else "",
    }


def _show_downloads(visit: Visit, analysis: Analysis, texts: dict[str, str]) -> None:
    source, stem = analysis.source, PurePath(analysis.source.name).stem
    stated = visit.choices, visit.belief, visit.by_network

    def download(label: str, data: str | bytes, name: str, mime: str, **more: str) -> None:
        def if_current() -> str | bytes:
            if stated != (visit.choices, visit.belief, visit.by_network):
                raise InputError("The analysis has changed since this button was drawn.")
            return data

        offer: Callable[..., bool] = st.download_button
        offer(label, if_current, name, mime, on_click="ignore", icon=":material/download:", **more)

    with st.container(horizontal=True):
        download("Report (HTML)", texts["html"], f"{stem}-report.html", "text/html", type="primary")
        download("Result (JSON)", texts["json"], f"{stem}-result.json", "application/json")
        if texts["bif"]:
            download("Fitted network (BIF)", texts["bif"], f"{stem}.bif", "text/plain")
        if visit.example:
            download("The example's data (CSV)", source.data, source.name, "text/csv")
        if analysis.diagnosis.incomplete and (completed := _completed(visit, analysis)):
            download("Completed data sets (CSV)", completed, f"{stem}-imputed.csv", "text/csv")


def _completed(visit: Visit, analysis: Analysis) -> bytes | None:
    """They can take minutes, so they are made on request."""
    asked = analysis.choices.estimand
    if visit.view.get("completing") != analysis.choices:
        basis = "your shift" if asked and asked.shift is not None else "MAR"
        button(
            visit,
            "Make completed data sets",
            partial(remember, visit, "completing", analysis.choices),
            help=f"Imputed under {basis}, in one file that R's mice and Stata import.",
        )
        return None

    def write() -> bytes:
        output = io.StringIO()
        write_imputed(analysis, output, stop_if_abandoned)
        return output.getvalue().encode()

    try:
        return work.kept(visit, "Completing the data sets", write, asked)
    except InputError as error:
        refuse(error)
        return None
