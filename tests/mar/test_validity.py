"""A small seeded slice of the validity benchmark."""

import importlib
from pathlib import Path

import pytest
from scipy import stats


@pytest.fixture
def validity(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("validity")


def test_false_alarms_stay_near_alpha_under_every_mar_mechanism(validity):
    alarms = [
        validity.simulated("asia", 500, mechanism, 19, seed, index)["pvalue"] <= 0.05
        for seed, mechanism in enumerate(validity.NULLS)
        for index in range(20)
    ]
    assert sum(alarms) <= stats.binom.isf(0.001, len(alarms), 0.05)


def test_false_alarms_stay_near_alpha_with_sets_of_levels(validity):
    assert validity.draw_frame("survey", 500, validity.SETS, 0, 0)["A"].str.contains("{").any()
    runs = [validity.simulated("survey", 500, validity.SETS, 19, 0, index) for index in range(25)]
    assert sum(run["pvalue"] <= 0.05 for run in runs) <= stats.binom.isf(0.001, 25, 0.05)


def test_the_papers_base_experiment_is_often_rejected(validity):
    outcomes = [validity.simulated("asia", 5000, "paper", 19, 0, i) for i in range(40)]
    hits = sum(outcome["mar_rejected"] for outcome in outcomes)
    assert hits >= stats.binom.ppf(0.001, 40, 0.6)
