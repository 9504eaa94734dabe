"""The calibrated test of MAR under a model."""

import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.networks.models import load_model
from marlr_core.networks.network import Structure
from marlr_core.parallel import Progress, root_seed
from marlr_core.significance.calibration import mar_evidence
from marlr_core.significance.evidence import rank
from marlr_core.significance.ladder import climb
from marlr_core.significance.learning import learn_structure
from marlr_core.significance.null_mechanism import fit_null_mechanism
from marlr_core.significance.resampling import Resampling
from marlr_core.significance.result import MarTestResult
from marlr_core.significance.trial import Trial
from marlr_core.significance.verdict import obstacle
from marlr_core.simulation.scenario import MAX_CASES, require_whole
from marlr_core.table.observations import Observations

MAX_RESAMPLES = 9999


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
        model: "auto" (the ladder), "independent", "naive-bayes:COLUMN", "tree", "learned",
            "saturated", a bundled network's name, a network file's path, a model string such as
            "[A][B|A]", or a pgmpy graph. Only its structure and levels are used.
        counts: The column that holds each row's number of cases, if any.
        n_resamples: How many tables to draw from the fitted model under MAR.
        alpha: The significance level.
        rng: A seed or generator. One seed gives one result on any number of workers.
        progress: Called with (stage, done, total) as the work goes on.
    """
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
    trial = Trial(observations, n_resamples, alpha, root_seed(rng), progress, loaded.kind == "auto")
    if loaded.kind == "auto":
        return climb(trial)
    if structure := loaded.fixed_structure(observations.names):
        return trial.judge(loaded.name, structure, learned=False)
    structure = learn_structure(
        observations, "tree" if loaded.kind == "tree" else "learned", trial.seed
    )
    return trial.judge(loaded.name, structure, learned=True)


def rejects(
    observations: Observations,
    structure: Structure,
    *,
    n_resamples: int,
    alpha: float,
    rng: Seed,
    progress: Progress | None = None,
) -> bool:
    """Whether `mar_test`'s p-value is at most `alpha`, as one task of a study of many data sets.

    It stops as soon as the p-value is, with 99.9% confidence, above `alpha`.
    """
    if obstacle(observations, structure):
        return False
    resampling = Resampling(
        observations, structure, fit_null_mechanism(observations), root_seed(rng)
    )
    while True:
        resampling.extend_here(
            min(n_resamples, max(9, math.ceil(1.5 * resampling.count))), progress
        )
        ranked = rank(mar_evidence(resampling)[1])
        if resampling.count == n_resamples:
            return ranked.pvalue <= alpha
        if ranked.interval(0.998)[0] > alpha:
            return False
