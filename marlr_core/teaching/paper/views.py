"""The views of the page for the paper's figures. Each draws its controls, then fills in."""

import time
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from typing import TypeVar

import streamlit as st

from marlr_core.dashboard.controls import seed_input, show, slider, stepped_slider, toggle
from marlr_core.dashboard.jobs import cached_tasks, seconds_between_frames
from marlr_core.networks.bundled import MAX_EDGES, credit
from marlr_core.teaching.paper import figures
from marlr_core.teaching.paper.alarm import RESAMPLES, AlarmRatios
from marlr_core.teaching.paper.carness import TowardsCar
from marlr_core.teaching.paper.density import ModelDensity
from marlr_core.teaching.paper.mixtures import MixturesTowardsCar
from marlr_core.teaching.paper.panels import Grid
from marlr_core.teaching.paper.runs import Experiment
from marlr_core.teaching.paper.variance import SourcesOfVariance

Shown = TypeVar("Shown", bound=Experiment)

_FRAME_SECONDS = 0.8


def _variance() -> None:
    _fill_in(
        lambda: SourcesOfVariance(_datasets(), seed_input()),
        figures.variance_figure,
        claim="LR varies mostly with the mechanism, less with the sample, and least with the "
        "computation.",
        method="Asia, N = 5,000, μ = 0.1, σ = 0.05. In (c), EM and AI&M get one random start each, "
        "on a data set from the grey mechanism of (b).",
        difference="The paper's (c) has two peaks, which it traces to two resting points of its "
        "EM. Ours is run to a tight tolerance, and on Asia it seldom rests anywhere but the top.",
    )


def _carness() -> None:
    _fill_in(
        lambda: TowardsCar(_datasets(), seed_input()),
        figures.carness_figure,
        claim="As σ falls or l grows, the data become more nearly car and LR gathers near 0.",
        method="Asia, N = 5,000, μ = 0.1. σ is the variance of each chance of being missing, and l "
        "the number of mechanisms mixed.",
        difference="The left tail shrinks, but LR gathers around a value below 0. A mechanism with "
        "no constraints fits noise even in car data, and more so when there are more patterns.",
    )


def _alarm() -> None:
    def settings() -> AlarmRatios:
        datasets = stepped_slider("Data sets", (5, 10, 20, 40), 20, key="alarm-datasets")
        seed = seed_input()
        return AlarmRatios(datasets, seed, sampled=toggle("2K sampled constraints", key="sampled"))

    _fill_in(
        settings,
        figures.alarm_figure,
        claim="On Alarm every computed LR is positive, yet it still tells car data from others.",
        method=f"Alarm, N = 5,000, μ = 0.1. To calibrate, {RESAMPLES} resamples from each data "
        "set's fitted model and MAR mechanism give its null's centre; the spread is pooled along "
        "the row. That is a rough, cheap version of the test, and always uses all constraints. "
        f"Network: {credit('alarm')}",
        difference="With all the constraints on Lf no value is positive, and raw LR mostly "
        "reflects how many patterns there are. The switch keeps only two sampled constraints for "
        "each of the K distinct rows, which shows how far that shortcut alone lifts LR.",
    )


def _density() -> None:
    def settings() -> ModelDensity:
        edges = slider("Edges in the last panel", 0, MAX_EDGES, 18, 1, key="edges")
        return ModelDensity(edges, _datasets(), seed_input())

    _fill_in(
        settings,
        figures.density_figure,
        claim="The fewer edges a model has, the easier car is to refute; with all 21 it can't be.",
        method="Seven binary variables with random edges and tables, N = 5,000, μ = 0.1. Orange is "
        "σ = 0.05, and grey is MCAR on the same network.",
        difference="We add the grey histograms, because MCAR data move left too as edges go. The "
        "evidence is the gap between orange and grey, not the distance from 0.",
    )


def _mixtures() -> None:
    def settings() -> MixturesTowardsCar:
        percent = slider("Mechanisms that lean", 0, 100, 100, 10, key="leaning", format="%d%%")
        return MixturesTowardsCar(percent / 100, seed=seed_input())

    _fill_in(
        settings,
        figures.mixtures_figure,
        claim="A mixture of random mechanisms tends to car, if on average they treat all values "
        "alike.",
        method="The Cancer network, μ = 0.1, σ = 0.05, with no sampling of cases. The distance is "
        "the mean total variation between what a row really hides and what car says it hides. A "
        "leaning mechanism hides each variable's first level more often. "
        f"Network: {credit('cancer')}",
        difference="The paper proves this and draws no figure.",
    )


VIEWS = {
    "Figure 1": _variance,
    "Figure 2": _carness,
    "Figure 3": _alarm,
    "Figure 4": _density,
    "Theorem 1": _mixtures,
}


def _datasets() -> int:
    return stepped_slider("Data sets", (20, 50, 100, 200), 100, key="panel-datasets")


def _fill_in(
    settings: Callable[[], Shown],
    figure: Callable[[Shown], Grid],
    *,
    claim: str,
    method: str,
    difference: str,
) -> None:
    heading, controls = st.columns([2, 3], gap="large", vertical_alignment="center")
    heading.markdown(f"**The paper:** {claim}")
    with controls, st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        experiment = settings()
    grid = st.container(key="panels", gap=None)
    slots = [cell.empty() for row in figure(experiment) for cell in grid.columns(len(row))]
    ours, theirs = st.columns(2, gap="large")
    reading = ours.container(key="reading").empty()
    theirs.markdown(f"**Beside the paper:** {difference}")
    st.caption(method)

    def draw(key: str) -> float:
        for place, panel in enumerate(chain.from_iterable(figure(experiment))):
            with slots[place]:
                show(panel, f"{key}-{place}", alt=f"Our results for the claim: {claim}")
        return time.monotonic()

    reading.progress(0.0, "Starting. The very first run compiles the numerical code…")
    planned, drawn_at = sum(series.planned for series in experiment.series), draw("paper-0")
    with closing(experiment.run(cached_tasks)) as steps:
        for done, _ in enumerate(steps, start=1):
            if time.monotonic() - drawn_at > seconds_between_frames(_FRAME_SECONDS):
                reading.progress(done / planned, f"Computing: {done} of {planned}")
                drawn_at = draw(f"paper-{done}")
    draw("paper")
    reading.markdown(f"**Here:** {experiment.reading()}")
