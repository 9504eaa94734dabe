import numpy as np
import pytest
from scipy.optimize import minimize

from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.likelihood.sampled_constraints import rows_holding, sample_states, sampled_lf
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario


def test_sampled_lf_solves_the_papers_relaxed_problem():
    dataset = draw_dataset(Scenario("survey", n=25, mu=0.3, sigma=0), 0, 0)
    observations = dataset.observations
    states = sample_states(observations, np.random.default_rng(1), 2)
    holds = (observations.masks.astype(int) >> states.T[:, None] & 1).all(axis=2)
    starts, rows = rows_holding(observations, states)
    assert rows.tolist() == np.nonzero(holds)[1].tolist()
    assert np.diff(starts).tolist() == holds.sum(axis=1).tolist()
    primal = minimize(
        lambda logs: -observations.shares @ logs,
        np.full(len(observations.shares), -3.0),
        constraints={"type": "ineq", "fun": lambda logs: 1 - holds @ np.exp(logs)},
        method="SLSQP",
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert sampled_lf(observations, np.random.default_rng(1)) == pytest.approx(
        -primal.fun, abs=1e-5
    )
    full = compute_ratio(observations, dataset.network.structure, rng=0).lf
    assert -primal.fun > full
    assert sampled_lf(observations, np.random.default_rng(1), 2000) == pytest.approx(full, abs=1e-5)
