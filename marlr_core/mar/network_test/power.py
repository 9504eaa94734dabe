"""What a non-rejection is worth: how often the test rejects the paper's non-MAR mechanisms."""

import math
from dataclasses import dataclass
from functools import partial

from marlr_core.mar.network_test.test import network_test
from marlr_core.mar.verdict import Verdict
from marlr_core.monte_carlo import binomial_interval
from marlr_core.parallel import Progress, collect, on_this_thread, root_seed, stream
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario, largest_sigma

_TEST_STREAM = 102


@dataclass(frozen=True)
class RejectionRate:
    """The share of `datasets` whose verdict was `mar-rejected`, with its 95% interval."""

    share: float
    low: float
    high: float
    datasets: int


def paper_sigma(mu: float) -> float:
    """The paper's σ = 0.05 at μ = 0.1, as the same share of the largest variance possible."""
    return 0.05 / largest_sigma(0.1) * largest_sigma(mu)


def rejection_rate(
    scenario: Scenario,
    *,
    datasets: int,
    n_resamples: int,
    alpha: float,
    seed: int,
    progress: Progress | None = None,
) -> RejectionRate:
    # Few resamples cost a few points of power, so the estimate errs on the low side.
    n_resamples = min(n_resamples, math.ceil(2 / alpha) - 1)
    task = partial(simulated_verdict, scenario, seed, n_resamples=n_resamples, alpha=alpha)
    hits = collect(task, range(datasets), "Power", progress).count(Verdict.MAR_REJECTED)
    return RejectionRate(hits / datasets, *binomial_interval(hits, datasets), datasets)


def simulated_verdict(
    scenario: Scenario,
    seed: int,
    index: int,
    *,
    n_resamples: int,
    alpha: float,
    progress: Progress | None = None,
) -> Verdict:
    """The test of one of a study's data sets under its true structure, as one task."""
    dataset = draw_dataset(scenario, seed, index)
    with on_this_thread():
        return network_test(
            dataset.observations,
            dataset.network.structure,
            n_resamples=n_resamples,
            alpha=alpha,
            seed=root_seed(stream(seed, _TEST_STREAM, index)),
            progress=progress,
            stop_early=True,
        ).verdict
