"""What a non-rejection is worth: how often the test rejects the paper's non-MAR mechanisms."""

from dataclasses import dataclass
from functools import partial

from marlr_core.mar.network_test.stopping import Stopping
from marlr_core.mar.network_test.test import rejects_mar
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
    stopping: Stopping,
    alpha: float,
    seed: int,
    progress: Progress | None = None,
) -> RejectionRate:
    task = partial(simulated_rejection, scenario, seed, stopping=stopping, alpha=alpha)
    hits = sum(collect(task, range(datasets), "Power", progress))
    return RejectionRate(hits / datasets, *binomial_interval(hits, datasets), datasets)


def simulated_rejection(
    scenario: Scenario,
    seed: int,
    index: int,
    *,
    stopping: Stopping,
    alpha: float,
    progress: Progress | None = None,
) -> bool:
    """The test of one of a study's data sets under its true structure, as one task."""
    dataset = draw_dataset(scenario, seed, index)
    with on_this_thread():
        return rejects_mar(
            dataset.observations,
            dataset.network.structure,
            stopping=stopping,
            alpha=alpha,
            seed=root_seed(stream(seed, _TEST_STREAM, index)),
            progress=progress,
        )
