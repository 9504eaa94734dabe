from itertools import product

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import stats

import marlr_core as marlr
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario


def test_chances_are_beta_with_mean_mu_and_variance_sigma():
    mechanisms = draw_dataset(Scenario(n=200, mixtures=200), 0, 0).mechanisms
    chances = np.concatenate([node.chance.ravel() for m in mechanisms for node in m.nodes])
    assert len(mechanisms) == 200
    assert stats.kstest(chances, stats.beta(0.08, 0.72).cdf).pvalue > 0.001


def test_each_observation_node_has_its_variable_and_up_to_two_more_parents():
    mechanisms = draw_dataset(Scenario(n=30, mixtures=30), 0, 0).mechanisms
    nodes = [node for mechanism in mechanisms for node in mechanism.nodes]
    assert all(node.parents[0] == (node.variable, "value") for node in nodes)
    assert {len(node.parents) for node in nodes} == {1, 2, 3}


def test_sigma_zero_hides_values_at_rate_mu_and_keeps_the_networks_margins():
    frame = marlr.simulate("asia", n=100_000, mu=0.3, sigma=0)
    assert frame.isna().mean().to_numpy() == pytest.approx(0.3, abs=0.006)
    # Lauritzen and Spiegelhalter's margins.
    assert (frame["dysp"].dropna() == "yes").mean() == pytest.approx(0.436, abs=0.008)
    assert (frame["either"].dropna() == "yes").mean() == pytest.approx(0.0648, abs=0.004)


@pytest.mark.parametrize(("kind", "is_car"), [("mar", True), ("paper", False)])
def test_only_the_mar_mechanism_ignores_the_hidden_values(kind, is_car):
    (mechanism,) = draw_dataset(Scenario("cancer", 1, mechanism=kind), 0, 0).mechanisms
    states = np.array(list(product(range(2), repeat=5)), dtype=np.uint8).T
    chances = {
        pattern: mechanism.missing_probability(states, np.array(pattern)).reshape([2] * 5)
        for pattern in product([False, True], repeat=5)
    }
    spread = max(np.ptp(c, axis=tuple(np.flatnonzero(p))).max() for p, c in chances.items())
    assert sum(chances.values()) == pytest.approx(1)
    assert (spread < 1e-12) == is_car


def test_a_study_is_the_same_on_any_number_of_workers_and_starts_with_simulates_table():
    with parallel_config(n_jobs=1):
        alone = marlr.study("asia", datasets=6, n=500, rng=4)
    with parallel_config(n_jobs=3):
        pd.testing.assert_frame_equal(marlr.study("asia", datasets=6, n=500, rng=4), alone)
    first = marlr.likelihood_ratio(marlr.simulate("asia", n=500, rng=4), "asia", rng=4)
    assert alone["lr"][0] == first.lr
    assert alone["lr"].nunique() == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 0.09}, r"μ\(1 − μ\) = 0.09"),
        ({"sigma": -0.01}, "impossible"),
        ({"sigma": float("nan")}, "impossible"),
        ({"mu": 1.5}, "between 0 and 1"),
        ({"n": 0}, "number of cases"),
        ({"n": 10.5}, "whole number"),
        ({"n": 5, "mixtures": 6}, "mixtures"),
        ({"rng": -1}, "seed"),
        ({"network": "atlantis"}, "neither a network file nor"),
    ],
)
def test_impossible_settings_are_refused(options, message):
    with pytest.raises(marlr.InputError, match=message):
        marlr.simulate(**options)


def test_each_mechanism_of_a_mixture_coarsens_its_own_share_of_the_cases():
    dataset = draw_dataset(Scenario("asia", 60_000, mixtures=3, max_parents=0), 0, 0)
    smoke = dataset.network.names.index("smoke")  # Half of all cases, in Asia.
    expected = [
        node.chance.mean() for m in dataset.mechanisms for node in m.nodes if node.variable == smoke
    ]
    found = dataset.to_frame()["smoke"].isna().to_numpy().reshape(3, -1).mean(axis=1)
    assert np.ptp(expected) > 0.05
    assert found == pytest.approx(expected, abs=0.015)


def test_extra_parents_are_drawn_evenly_from_other_variables_and_earlier_observation_nodes():
    mechanisms = draw_dataset(Scenario(n=300, mixtures=300), 0, 0).mechanisms
    # The last of Asia's eight nodes has seven of each to choose from.
    views = [parent.view for mechanism in mechanisms for parent in mechanism.nodes[-1].parents[1:]]
    assert stats.binomtest(views.count("missing"), len(views)).pvalue > 0.001
