"""One of the explore page's data sets: its statistic, mechanism, estimates and patterns."""

import io
from dataclasses import dataclass
from functools import lru_cache, partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from marlr_core.dashboard import controls
from marlr_core.dashboard.explore.named import show_named
from marlr_core.dashboard.explore.neighbourhood import show_neighbourhood
from marlr_core.dashboard.explore.reading import accuracy_note
from marlr_core.dashboard.explore.settings import Settings
from marlr_core.dashboard.jobs import run_shared
from marlr_core.dashboard.text import literal
from marlr_core.diagnosis.diagnose import diagnose
from marlr_core.diagnosis.gaps import Patterns
from marlr_core.figures.diagnosis_gaps import gaps_figure
from marlr_core.figures.graph import graph_figure
from marlr_core.figures.marginals import marginals_figure
from marlr_core.likelihood.ratio import LikelihoodRatio, compute_ratio
from marlr_core.networks.bundled import credit
from marlr_core.report.diagnosis import gaps_sentence
from marlr_core.simulation.datasets import Dataset, draw_dataset
from marlr_core.simulation.export import write_csv
from marlr_core.simulation.scenario import Scenario
from marlr_core.table.table import Table

_HEIGHT = 370


@dataclass(frozen=True)
class _Opened:
    dataset: Dataset
    fit: LikelihoodRatio
    patterns: Patterns
    sentence: str


@lru_cache(maxsize=32)
def _open(scenario: Scenario, seed: int, index: int) -> _Opened:
    dataset = draw_dataset(scenario, seed, index)
    fit = compute_ratio(dataset.observations, dataset.network.structure, rng=seed)
    found = diagnose(Table(dataset.to_frame(), counts=False, subject=False, asked_if=False))
    return _Opened(dataset, fit, found.patterns, gaps_sentence(found))


def show_dataset(settings: Settings) -> None:
    number_slot, *term_slots = st.columns([1.25, 1, 1, 1, 1])
    controls.lower_to(settings.datasets - 1, key="dataset")
    index = number_slot.number_input(
        "Data set", 0, settings.datasets - 1, 0, key="dataset", bind="query-params"
    )
    with st.spinner("Fitting this data set…"):
        opened = run_shared(partial(_open, settings.scenario, settings.seed, index))
    _terms(term_slots, opened.fit)

    is_large = len(opened.dataset.network.names) > 10
    graph_slot, estimates_slot = (st.container(), st.container()) if is_large else st.columns(2)
    with graph_slot:
        _graph(opened.dataset, settings, height=None if is_large else _HEIGHT)
    with estimates_slot:
        fit = opened.fit
        figure = marginals_figure(opened.dataset.network, fit.em_network, fit.aim_network, _HEIGHT)
        controls.show(figure, "marginals", alt="True and estimated probabilities")
        st.caption(
            "EM assumes MAR. AI&M assumes nothing about the holes, so other estimates may fit as "
            "well as the one shown. The variables with the largest errors come first."
        )

    st.subheader("What is missing")
    st.markdown(literal(opened.sentence))
    if opened.patterns.missing.any():
        controls.show(gaps_figure(opened.patterns), "patterns", alt="The gaps of each variable")
    show_named(settings, index, opened.dataset, is_large=is_large)
    st.caption(f"Network: {literal(credit(settings.network))}")


def download_button(settings: Settings) -> None:
    index = min(st.session_state.get("dataset", 0), settings.datasets - 1)

    def as_csv() -> str:
        text = io.StringIO()
        write_csv(draw_dataset(settings.scenario, settings.seed, index), text)
        return text.getvalue()

    name = f"{settings.network}-{index}.csv"
    st.download_button(
        "Download CSV", as_csv, name, "text/csv", icon=":material/download:", on_click="ignore"
    )


def _terms(slots: list[DeltaGenerator], fit: LikelihoodRatio) -> None:
    at_most, at_least = ("", "") if fit.exact else ("≤ ", "≥ ")
    terms = (
        (
            "LR",
            at_most,
            fit.lr,
            "The statistic, per case: the best fit with MAR less the best without.",
        ),
        ("= Lf", at_most, fit.lf, "How well a MAR mechanism can explain which values are missing."),
        (r"\+ LL_FV", "", fit.ll_fv, "How well the network explains the recorded values, by EM."),
        ("− LL_sat", at_least, fit.ll_sat, "The best fit under any mechanism at all, by AI&M."),
    )
    for slot, (name, bound, value, meaning) in zip(slots, terms, strict=True):
        slot.metric(name, f"{bound}{value:z.4f}".replace("-", "−"), help=meaning)
    if note := accuracy_note(1, int(not fit.exact), int(not fit.converged)):
        st.caption(note)


def _graph(dataset: Dataset, settings: Settings, height: int | None) -> None:
    names, count = dataset.network.names, len(dataset.mechanisms)
    # At σ = 0 an observation node's table has equal rows, so its parents have no effect.
    into_nodes = () if settings.is_mcar else dataset.mechanisms[0].edges
    edges = [*dataset.network.structure.edges, *into_nodes]
    if height is None:
        show_neighbourhood(names, edges)
    else:
        nodes = [f"obs {name}" for name in names]
        figure = graph_figure(names, edges, observation_nodes=nodes, height=height)
        controls.show(figure, "graph", alt="The network and its observation nodes")
    st.caption(
        "Each “obs” node decides whether its variable is recorded, from what points to it."
        + (f" This is the first of the {count} mechanisms in the mixture." if count > 1 else "")
    )
