"""From a table and a model to the test that suits them, and its numbers."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.learning.structural_em import structure_for
from marlr_core.mar.network_test.power import RejectionRate, paper_sigma, rejection_rate
from marlr_core.mar.network_test.result import NetworkTest
from marlr_core.mar.network_test.test import mcar_check, network_test, untested
from marlr_core.mar.verdict import Reason
from marlr_core.networks.models import load_model
from marlr_core.networks.network import Structure
from marlr_core.parallel import Progress, root_seed
from marlr_core.simulation.scenario import MAX_CASES, Scenario, require_whole

MAX_RESAMPLES = 9999


@dataclass(frozen=True, eq=False, kw_only=True)
class MarTest(NetworkTest):
    """The test's numbers, and what was tested.

    `structure` is None if no model was stated, and `learned` says whether the data chose it.
    """

    n_cases: int
    n_incomplete: int
    missing_share: float
    model: str
    structure: Structure | None
    learned: bool


def run_mar_test(
    frame: pd.DataFrame,
    model: Any,
    counts: Hashable | None = None,
    *,
    n_resamples: int = 199,
    alpha: float = 0.05,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> MarTest:
    """The public `mar_test`, without the words."""
    require_whole("The number of resamples", n_resamples, 1, MAX_RESAMPLES)
    if not 0 < alpha < 1:
        raise InputError(f"The significance level must lie between 0 and 1, not {alpha}.")
    loaded = load_model(model)
    observations = loaded.encode(frame, counts)
    if (observations.counts % 1).any():
        raise InputError("A test needs whole numbers of cases, but the counts have fractions.")
    if observations.n > MAX_CASES:
        raise InputError(
            f"The table has {observations.n:,.0f} cases, and the limit for a test is {MAX_CASES:,}."
        )
    seed, learned = root_seed(rng), loaded.kind in ("tree", "learned")
    if loaded.kind == "auto":
        structure = None
        test = untested(Reason.NO_CLAIM, mcar_check(observations, n_resamples, seed), alpha)
    else:
        structure = structure_for(loaded, observations, seed)
        test = network_test(
            observations,
            structure,
            n_resamples=n_resamples,
            alpha=alpha,
            seed=seed,
            progress=progress,
        )
    if not observations.coarse.any():
        test = replace(test, reason=Reason.NOTHING_MISSING)
    elif learned:
        test = replace(test, reason=Reason.MODEL_FROM_DATA, could_flip=False)
    return MarTest(
        **vars(test),
        n_cases=round(observations.n),
        n_incomplete=round(observations.n_incomplete),
        missing_share=float(observations.shares @ observations.coarse.mean(axis=1)),
        model=loaded.name,
        structure=structure,
        learned=learned,
    )


def estimate_power(
    test: MarTest,
    *,
    sigma: float | None = None,
    datasets: int = 100,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> RejectionRate | None:
    """The power at the size, fitted model and missing rate of `test`, if that was resampled."""
    require_whole("The number of data sets", datasets, 1, 10_000)
    if test.fit is None or test.n_resamples == 0:
        return None
    mu = test.missing_share
    sigma = paper_sigma(mu) if sigma is None else sigma
    return rejection_rate(
        Scenario(test.fit.em_network, test.n_cases, mu, sigma),
        datasets=datasets,
        n_resamples=test.n_resamples,
        alpha=test.alpha,
        seed=root_seed(rng),
        progress=progress,
    )
