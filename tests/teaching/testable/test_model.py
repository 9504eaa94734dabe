from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import xlogy

from marlr_core.api import likelihood_ratio
from marlr_core.teaching.testable import model as testable
from marlr_core.teaching.two_coins import model as two_coins

TABLE = testable.example_table()


def test_a_mar_and_an_mnar_story_give_the_same_table():
    mar, rival = testable.mar_story(TABLE), testable.complete(TABLE, np.array([50.0, 0]))
    for story in (mar, rival):
        assert two_coins.observe(story.cases, 1 - story.hiding) == pytest.approx(TABLE)
    assert (mar.is_mar, mar.is_independent, mar.chance) == (True, False, 0.6)
    assert (rival.is_mar, rival.is_independent, rival.chance) == (False, True, 0.2)
    assert rival.if_independent() == pytest.approx(rival.cases)


def test_each_round_follows_its_closed_form():
    rounds = np.arange(1, 21)
    em, aim = (
        [story.chance for story in testable.iterate(TABLE, completer, 0.5, 20)]
        for completer in (testable.em_completion, testable.aim_completion)
    )
    assert em == pytest.approx(3 / 11 + (0.5 - 3 / 11) * 0.45**rounds)
    assert aim == pytest.approx(0.2 + 0.3 * 0.5**rounds)


def test_the_published_example():
    fit = testable.ratio(TABLE)
    assert (fit.em_chance, fit.aim_chance) == pytest.approx((3 / 11, 0.2))
    terms = fit.lf, fit.ll_fv, fit.ll_sat, fit.lr
    assert terms == pytest.approx((-0.1625415, -1.0154211, -1.1058899, -0.0720727), abs=1e-7)


@pytest.mark.parametrize("chance", [0.05, 0.2, 0.6])
def test_the_saturated_profile_is_the_best_over_all_mechanisms(chance):
    table = testable.example_table(10) + 20
    joint = np.outer(table.sum(axis=1) / table.sum(), [chance, 1 - chance])

    def loss(see):
        return -xlogy(table, two_coins.observe(joint, see.reshape(2, 2))).sum() / table.sum()

    best = minimize(loss, np.full(4, 0.5), bounds=[(1e-9, 1 - 1e-9)] * 4, tol=1e-13)
    assert testable.saturated(table, chance) == pytest.approx(-best.fun, abs=1e-6)


@pytest.mark.parametrize(
    "table",
    [
        *map(testable.example_table, [0, 25, 40, 50]),
        *(testable.mcar_table(*pair) for pair in product([0.5, 0.7, 1], [0, 0.45, 0.95])),
    ],
)
def test_the_lesson_agrees_with_the_general_statistic(table):
    frame = pd.DataFrame(product("tf", ["t", "f", None]), columns=["A", "B"])
    frame["count"] = (2 * table.ravel()).round()
    general = likelihood_ratio(frame[frame["count"] > 0], "independent", counts="count")
    fit = testable.ratio(table)
    expected = general.lf, general.ll_fv, general.ll_sat, general.lr
    assert (fit.lf, fit.ll_fv, fit.ll_sat, fit.lr) == pytest.approx(expected, abs=1e-5)


def test_mcar_holes_fool_the_statistic_only_when_the_coins_are_dependent():
    assert testable.ratio(testable.mcar_table(0.5, 0.45)).lr == pytest.approx(0, abs=1e-12)
    assert testable.ratio(testable.mcar_table(0.9, 0.45)).lr < testable.ratio(TABLE).lr
