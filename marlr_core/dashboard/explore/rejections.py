"""How many of the explore page's data sets the full test rejects, beside the paper's single κ."""

from collections.abc import Sequence
from contextlib import closing

import streamlit as st
from scipy.stats import binomtest
from streamlit.delta_generator import DeltaGenerator

from marlr_core.dashboard.explore.histogram import Job
from marlr_core.dashboard.explore.reading import ALPHA, count_below, single_kappa
from marlr_core.dashboard.explore.settings import Settings
from marlr_core.dashboard.jobs import cached_tasks, stop_if_abandoned
from marlr_core.significance.test import rejects
from marlr_core.simulation.datasets import draw_dataset

_RESAMPLES = 99


def _rejects(job: Job) -> bool:
    scenario, seed, index = job
    dataset = draw_dataset(scenario, seed, index)
    return rejects(
        dataset.observations,
        dataset.network.structure,
        n_resamples=_RESAMPLES,
        alpha=ALPHA,
        rng=(seed, index),
        progress=stop_if_abandoned,
    )


def show_rejections(settings: Settings, values: Sequence[float], mcar: Sequence[float]) -> None:
    """Test each data set in turn, and keep both shares up to date over those tested so far."""
    if settings.is_mcar or settings.mechanism == "MAR":
        st.markdown("These data are MAR, so each rejection is a false alarm. About 5% is right.")
    else:
        st.markdown("These data are not MAR, so the more rejections the better.")
    by_kappa, by_test = (column.empty() for column in st.columns(2))
    bar = st.progress(0.0, "Testing the first data set…")
    st.caption(
        "The paper proposes one κ from MCAR runs for all data sets. The full test gives each data "
        f"set its own, from {_RESAMPLES} resamples that mimic its holes, and also looks for an "
        "edge that the network lacks. Both work at the 5% level."
    )
    kappa = single_kappa(mcar)
    jobs = [(settings.scenario, settings.seed, index) for index in range(settings.datasets)]
    rejected = 0
    with closing(cached_tasks(_rejects, jobs)) as results:
        for tested, result in enumerate(results, start=1):
            rejected += result
            _share(
                by_kappa, "Rejected by the single κ", count_below(values[:tested], kappa), tested
            )
            _share(by_test, "Rejected by the full test", rejected, tested)
            bar.progress(tested / len(jobs), f"Tested {tested} of {len(jobs)} data sets…")
    bar.empty()


def _share(slot: DeltaGenerator, label: str, count: int, total: int) -> None:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    slot.metric(
        label,
        f"{count / total:.0%}",
        f"{count} of {total}; 95% interval {low:.0%} to {high:.0%}",
        delta_color="off",
        delta_arrow="off",
        border=True,
    )
