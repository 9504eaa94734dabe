"""The statistic against values that other programs and published papers give."""

import json
from pathlib import Path

import numpy as np
import pytest

import marlr_core as marlr

REFERENCE = Path(__file__).parents[1] / "reference"
VALUES = json.loads((REFERENCE / "values.json").read_text())


def fit_of(name, model):
    return marlr.likelihood_ratio(marlr.read_table(REFERENCE / name), model, "count")


@pytest.mark.parametrize("name", VALUES)
def test_defaults_reproduce_the_reference_values(name):
    expected = VALUES[name]
    fit = fit_of(name, expected["model"])
    for term in ("lf", "ll_fv", "ll_sat", "lr"):
        assert getattr(fit, term) == pytest.approx(expected[term], abs=expected["tolerance"])
    assert fit.converged
    assert fit.exact
    assert 0 <= fit.duality_gap < 2e-6


def test_two_coins_give_the_published_estimates():
    fit = fit_of("two-coins-jaeger2022.csv", "independent")
    assert fit.em_network.levels[1] == ("f", "t")
    assert fit.em_network.tables[1][1] == pytest.approx(0.2727, abs=5e-5)
    assert fit.aim_network.tables[1][1] == pytest.approx(0.2, abs=5e-5)
    assert fit.aim_network.to_pgmpy().get_cpds("A").values == pytest.approx([0.5, 0.5])


def test_crime_survey_gives_the_published_test_of_independence():
    fit = fit_of("crime-survey.csv", "independent")
    assert 2 * fit.n_cases * fit.d_car == pytest.approx(25.382, abs=5e-4)


def test_slovenia_gives_the_published_estimate_under_mar():
    network = fit_of("slovenia-plebiscite.csv", "saturated").em_network
    joint = np.einsum("s,sa,sai->ai", *network.tables)
    assert network.levels[1:] == (("no", "yes"), ("no", "yes"))
    assert joint[1, 1] == pytest.approx(0.8826, abs=5e-5)
