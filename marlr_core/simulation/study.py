"""The statistic over many simulated data sets."""

from functools import partial
from typing import Any, Literal

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.networks.models import load_network
from marlr_core.parallel import Progress, collect, root_seed
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario, require_whole

MAX_DATASETS = 1_000_000


def study_run(scenario: Scenario, seed: int, index: int) -> dict[str, Any]:
    """One row of a study: LR and its terms for data set `index`, under the true structure."""
    dataset = draw_dataset(scenario, seed, index)
    observations = dataset.observations
    fit = compute_ratio(observations, dataset.network.structure, rng=seed)
    return {
        "dataset": index,
        "lr": fit.lr,
        "lf": fit.lf,
        "ll_fv": fit.ll_fv,
        "ll_sat": fit.ll_sat,
        "missing_share": float(observations.shares @ observations.missing.mean(axis=1)),
        "converged": fit.converged,
        "exact": fit.exact,
    }


def study(
    network: Any = "asia",
    *,
    datasets: int = 100,
    n: int = 5000,
    mu: float = 0.1,
    sigma: float = 0.05,
    mixtures: int = 1,
    max_parents: int = 2,
    mechanism: Literal["paper", "mar"] = "paper",
    rng: Seed = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """LR and its terms for each of `datasets` data sets, each with mechanisms of its own.

    The settings are those of `simulate`, whose table is the study's first.
    """
    require_whole("The number of data sets", datasets, 1, MAX_DATASETS)
    scenario = Scenario(load_network(network), n, mu, sigma, mixtures, max_parents, mechanism)
    task = partial(study_run, scenario, root_seed(rng))
    return pd.DataFrame(collect(task, range(datasets), "Data sets", progress))
