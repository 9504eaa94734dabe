"""The public functions that test: `mar/` gives the numbers, and `report/` their words."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.learning.structural_em import resolve
from marlr_core.likelihood.ratio import LikelihoodRatio, compute_ratio
from marlr_core.mar.test import estimate_power, run_mar_test
from marlr_core.parallel import Progress, root_seed
from marlr_core.report.result import MarTestResult, Power, worded, worded_power


def mar_test(
    frame: pd.DataFrame,
    model: Any = "auto",
    counts: Hashable | None = None,
    *,
    n_resamples: int = 199,
    alpha: float = 0.05,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> MarTestResult:
    """Test whether the values in `frame` can be missing at random if `model` is right.

    Args:
        frame: Categorical columns of any dtype. A cell like `{low|mid}` is partly observed.
        model: "independent", "naive-bayes:COLUMN", "saturated",
            a bundled network's name, a network file's path, a model string such as
            "[A][B|A]", or a pgmpy graph. Only its structure and levels are used.
            "auto" states no model, and "tree" and "learned" take one from the data, so none of
            these three gives a verdict on MAR.
        counts: The column that holds each row's number of cases, if any.
        n_resamples: How many tables to draw from the fitted model under MAR.
        alpha: The significance level.
        rng: A seed or generator. One seed gives one result on any number of workers.
        progress: Called with (stage, done, total) as the work goes on.
    """
    return worded(
        run_mar_test(
            frame, model, counts, n_resamples=n_resamples, alpha=alpha, rng=rng, progress=progress
        )
    )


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
    rate = estimate_power(result, sigma=sigma, datasets=datasets, rng=rng, progress=progress)
    if rate is None:
        raise InputError(f"The test has no power here. {result.headline}.")
    return worded_power(rate, result)


def likelihood_ratio(
    frame: pd.DataFrame, model: Any, counts: Hashable | None = None, *, rng: Seed = 0
) -> LikelihoodRatio:
    """LR and its three terms, per case, in nats.

    LR alone can't be read as evidence for or against MAR: `mar_test` gives it a null distribution.
    `model` and `counts` are as there, but that "auto" here means "learned".
    """
    seed = root_seed(rng)
    return compute_ratio(*resolve(frame, model, counts, seed), rng=seed)
