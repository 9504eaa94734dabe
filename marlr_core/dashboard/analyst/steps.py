"""The pipeline's steps on the page. Each runs on the shared pool, and only if its input changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from marlr_core.analysis import pipeline, summary
from marlr_core.analysis.choices import Choices
from marlr_core.analysis.preparation import Prepared, named_by, prepare
from marlr_core.dashboard.analyst.codes import show_missing_controls
from marlr_core.dashboard.analyst.columns import choose_columns, show_columns
from marlr_core.dashboard.analyst.memory import remembered
from marlr_core.dashboard.analyst.model import choose_model
from marlr_core.dashboard.analyst.reading import (
    read_options,
    show_layout_controls,
)
from marlr_core.dashboard.analyst.upload import Visit
from marlr_core.dashboard.analyst.verdict import choose_settings
from marlr_core.dashboard.jobs import progress_bar, run_shared, shared_workers
from marlr_core.dashboard.text import literal
from marlr_core.errors import InputError
from marlr_core.mar.network_test.power import RejectionRate
from marlr_core.mar.test import MarTest
from marlr_core.reading.files import Contents
from marlr_core.report.wording import power_sentence
from marlr_core.table.observations import MAX_COLUMNS

_MOST_CAUTIONS = 1


@contextmanager
def stopping_at_bad_input(status: DeltaGenerator) -> Iterator[None]:
    """The controls drawn so far stay, so that the analyst can put it right."""
    try:
        yield
    except InputError as error:
        status.error(literal(error), icon=":material/error:")
        st.stop()


def read_and_prepare(visit: Visit, status: DeltaGenerator) -> tuple[Choices, Prepared]:
    """Draw the controls for reading, and prepare the table as if no model named its columns."""
    choices = Choices(reading=read_options(visit))
    codes = st.container()
    column_controls = st.expander("Change which columns are tested, and how")
    layout_controls = st.expander("Change how the file is read")

    def read() -> Contents:
        with status, progress_bar("Reading the file"):
            return run_shared(lambda: pipeline.read(visit.source, choices))

    try:
        table = remembered("table", visit, choices.reading, read)
    except InputError:
        with layout_controls:
            show_layout_controls(visit, None)
        raise
    with layout_controls:
        show_layout_controls(visit, table)
    try:
        with column_controls:
            choices = replace(choices, columns=choose_columns(visit, table))
        prepared = _prepare("prepared", table, choices, status)
    except InputError:
        with codes:
            show_missing_controls(visit, table, ())
        raise
    with codes:
        show_missing_controls(visit, table, prepared.suspects)
    return choices, prepared


def state_model(
    visit: Visit, choices: Choices, prepared: Prepared, status: DeltaGenerator
) -> tuple[Choices, Prepared]:
    """Draw the model's controls. A model that names its columns decides which are tested."""
    if not 0 < len(prepared.tested) <= MAX_COLUMNS:
        _ = prepared.frame  # Says what is wrong. No model can be drawn over such columns.
    model = choose_model(prepared.tested, visit.example.model if visit.example else "auto")
    choices = choose_settings(visit, replace(choices, model=model))
    if named_by(model):
        prepared = _prepare("prepared for the model", prepared.table, choices, status)
    return choices, prepared


def _prepare(name: str, table: Contents, choices: Choices, status: DeltaGenerator) -> Prepared:
    def work() -> Prepared:
        with status, progress_bar("Looking at the columns"):
            return run_shared(lambda: prepare(table, choices.columns, choices.model))

    return remembered(name, table, (choices.columns, choices.model), work)


def show_reading(prepared: Prepared, overview: DeltaGenerator, details: DeltaGenerator) -> None:
    """Above the verdict goes what to know before trusting it."""
    cautions = summary.cautions(prepared)
    with details:
        show_columns(prepared, cautions[_MOST_CAUTIONS:])
    overview.markdown(literal(summary.overview(prepared)))
    sentences = cautions[:_MOST_CAUTIONS]
    if prepared.suspects:
        first, *others = sorted(prepared.suspects, key=lambda suspect: -suspect.rows)
        more = f" There are {len(others):,} more such doubts." if len(others) > 1 else ""
        shown = [first] if more else [first, *others]
        doubts = " ".join(suspect.sentence for suspect in shown)
        sentences.insert(0, f"{doubts}{more} Decide under “What was read”.")
    if sentences:
        overview.warning("\n\n".join(map(literal, sentences)), icon=":material/visibility:")


def run_test(prepared: Prepared, choices: Choices) -> MarTest:
    def work() -> MarTest:
        with progress_bar("Fitting the model") as progress, shared_workers():
            return pipeline.run_test(prepared, choices, progress)

    return remembered("result", prepared, replace(choices, power=False), work)


def measure_power(result: MarTest, choices: Choices) -> RejectionRate | None:
    def work() -> RejectionRate | None:
        with progress_bar("Measuring the power") as progress, shared_workers():
            return pipeline.measure_power(result, choices, progress)

    power = remembered("power", result, choices.power, work)
    if power:
        st.markdown(literal(power_sentence(power, result)))
    return power
