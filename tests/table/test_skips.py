"""Not asked is not unanswered."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from marlr_core import InputError, Table
from marlr_core.table.guesses import changed

N = 1500


@pytest.fixture
def survey():
    """Only those under 60 are asked whether they drive, and only drivers how far."""
    rng = np.random.default_rng(0)
    age = rng.integers(18, 81, N)
    drives = np.where(rng.random(N) < 0.5, "yes", "no")
    answers = (age < 60) & (rng.random(N) < 0.9)
    far = answers & (drives == "yes") & (rng.random(N) < 0.9)
    return pd.DataFrame(
        {
            "age": age,
            "drives": pd.Series(drives).where(answers),
            "km": pd.Series(rng.gamma(3, 9, N)).where(far),
        }
    )


def test_a_range_and_a_level_decide_who_is_asked(survey):
    table = Table(survey)
    assert {name: [c.argument for c in rule] for name, rule in table.rules.items()} == {
        "drives": [("age", "..59")],
        "km": [("drives", ["yes"])],
    }
    old = survey["age"] >= 60
    assert (table.not_asked["drives"] == old).all()
    assert (table.not_asked["km"] == old | (survey["drives"] == "no")).all()
    assert (
        table["km"].missing.sum() == (~old & (survey["drives"] != "no") & survey["km"].isna()).sum()
    )
    assert table.predictors("drives") == ["age"]


def test_a_rule_can_be_cancelled_or_stated(survey):
    undo = Table(survey).guesses[0].answers[0].change
    table = Table(survey, **changed({}, undo))
    assert table["drives"].missing.sum() == survey["drives"].isna().sum()
    assert not Table(survey, asked_if=False).not_asked.any(axis=None)
    stated = Table(survey, asked_if={"km": [("age", "30.."), ("drives", ["YES"])]})
    unasked = (survey["age"] < 30) | (survey["age"] >= 60) | (survey["drives"] == "no")
    assert (stated.not_asked["km"] == unasked & survey["km"].isna()).all()


def test_rules_in_a_circle_are_refused(survey):
    with pytest.raises(InputError, match="in a circle"):
        Table(survey, asked_if={"km": ("drives", "yes"), "drives": ("km", "1..")})


def test_a_few_exceptions_make_it_a_question(survey):
    survey.loc[survey.index[survey["drives"] == "no"][:3], "km"] = 5.0
    table = Table(survey)
    assert "Were they not asked?" in table.doubts[-1].sentence
    assert (table["km"].missing & (survey["drives"] == "no")).any()
    table = Table(survey, **table.doubts[-1].answers[0].change)
    assert not (table["km"].missing & (survey["drives"] == "no")).any()
    assert table["km"].recorded.sum() == survey["km"].count()


def test_a_flag_of_answering_is_no_rule_and_no_predictor(survey):
    frame = survey[["age"]].assign(works=np.arange(N) % 3 > 0)
    table = Table(frame.assign(wage=np.where(frame["works"], np.sqrt(np.arange(N)), np.nan)))
    assert (table["wage"].missing.sum(), table.predictors("wage")) == (N / 3, ["age"])
    assert "recorded exactly where" in table.doubts[0].sentence


@pytest.mark.parametrize("n", [300, 5000])
def test_gaps_that_only_grow_likelier_make_no_rule(n):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame({"x": rng.normal(size=n), "site": rng.choice(list("abcdefgh"), n)})
        chance = expit(-3 * frame["x"] - 2 * (frame["site"] == "a"))
        frame["y"] = np.where(rng.random(n) < chance, rng.normal(size=n), np.nan)
        assert not Table(frame).rules
