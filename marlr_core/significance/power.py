"""What a non-rejection is worth: how often the test rejects the paper's non-MAR mechanisms."""

import math
from dataclasses import dataclass
from functools import partial

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.parallel import Progress, collect, root_seed, stream
from marlr_core.significance.evidence import binomial_interval
from marlr_core.significance.result import MarTestResult
from marlr_core.significance.test import rejects
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario, largest_sigma, require_whole

# The paper's σ = 0.05 at μ = 0.1, as a share of the largest variance possible there.
_PAPER_STRENGTH = 0.05 / largest_sigma(0.1)
_TEST_STREAM = 102


@dataclass(frozen=True)
class Power:
    """The share of `datasets` that the test rejected, with its 95% interval."""

    share: float
    low: float
    high: float
    datasets: int
    sentence: str


def power(
    result: MarTestResult,
    *,
    sigma: float | None = None,
    datasets: int = 100,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> Power:
    """The power at the size, fitted model and missing rate of `result`.

    By default the mechanisms are as extreme, for that missing rate, as the paper's base experiment.
    """
    require_whole("The number of data sets", datasets, 1, 10_000)
    if result.fit is None or result.n_resamples == 0:
        raise InputError(f"The test has no power here. {result.headline}.")
    mu = result.missing_share
    sigma = _PAPER_STRENGTH * largest_sigma(mu) if sigma is None else sigma
    scenario = Scenario(result.fit.em_network, result.n_cases, mu, sigma)
    # Few resamples cost a few points of power, so the estimate errs on the low side.
    n_resamples = min(result.n_resamples, math.ceil(2 / result.alpha) - 1)
    task = partial(_rejects_dataset, scenario, n_resamples, result.alpha, root_seed(rng))
    hits = sum(collect(task, range(datasets), "Power", progress))
    low, high = binomial_interval(hits, datasets)
    sentence = (
        f"With {result.n_cases:,} cases from this model and {mu:.1%} of the values missing, the "
        f"test caught {hits / datasets:.0%} of {datasets} strongly non-random mechanisms (95% "
        f"interval {low:.0%} to {high:.0%}). By chance alone it would flag {result.alpha:.0%}."
    )
    if result.learned:
        sentence += " That takes the model as given: one learned from the data catches fewer."
    return Power(hits / datasets, low, high, datasets, sentence)


def _rejects_dataset(
    scenario: Scenario, n_resamples: int, alpha: float, seed: int, index: int
) -> bool:
    dataset = draw_dataset(scenario, seed, index)
    rng = stream(seed, _TEST_STREAM, index)
    structure = dataset.network.structure
    return rejects(dataset.observations, structure, n_resamples=n_resamples, alpha=alpha, rng=rng)
