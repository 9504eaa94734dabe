"""What a row is: a count of cases, a visit, or one case of a survey."""

import numpy as np
import pandas as pd
import pytest

import marlr_core as marlr
from marlr_core import InputError, Table
from marlr_core.table.guesses import changed

CROSS = {"a": ["x", "x", "y", "y", None], "b": list("pqpqp")}


def answered(frame, doubt, choice=0):
    return Table(frame, **changed({}, doubt.answers[choice].change))


@pytest.mark.parametrize("name", ["count", "Freq", "n"])
def test_counts_are_recognised_beside_row_names_too(name):
    frame = pd.DataFrame({"col1": range(1, 6), **CROSS, name: [30, 0, 12, 7, 9]})
    table = Table(frame)
    assert (table.n_cases, len(table.frame), table["a"].missing.sum()) == (58, 58, 9)
    assert "5 rows stand for 58" in table.notes[0]
    assert answered(frame, table.guesses[0]).n_cases == 5


@pytest.mark.parametrize(("network", "n"), [("asia", 300), ("asia", 5000), ("child", 3000)])
def test_a_sparse_table_of_counts_is_recognised(network, n):
    cases = marlr.simulate(network, n=n, sigma=0, mu=0.05, rng=1)
    assert Table(cases.value_counts(dropna=False).loc[lambda c: c > 0].reset_index()).n_cases == n


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", [(2, 50, 4, 2), (5,) * 7, (2, 3)])
def test_an_answer_named_like_counts_is_only_pointed_out(shape, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"q{k}": rng.integers(size, size=300) for k, size in enumerate(shape)})
    frame["freq"] = rng.geometric(0.4, 300)
    table = Table(frame)
    assert table.n_cases == 300
    assert answered(frame, table.doubts[0]).n_cases == frame["freq"].sum()


def test_fractional_counts_point_to_weights():
    table = Table(pd.DataFrame({**CROSS, "w": [1.5, 2, 3, 4, 5]}), counts="w")
    with pytest.raises(InputError, match="give it as the weights: never round"):
        _ = table.frame


def visits(times=(1, 2, 3), time="visit", subject="patient", n=40):
    """The last quarter of the subjects lacks the last visit."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({subject: np.repeat(np.arange(n) + 101, 3), time: list(times) * n})
    frame["arm"] = np.repeat(rng.choice(["drug", "placebo"], n), 3)
    frame["score"] = rng.normal(size=3 * n).round(2)
    return frame.drop(frame.index[9 * n // 4 + 2 :: 3])


@pytest.mark.parametrize(
    ("times", "time"),
    [
        ((1, 2, 3), "visit"),
        (("baseline", "week 2", "week 10"), "when"),
        ((2001, 2003, 2005), "year"),
    ],
)
@pytest.mark.parametrize("subject", ["patient", "ID", "nr"])
def test_visits_become_columns_in_any_order_of_rows(times, time, subject):
    long = visits(times, time, subject)
    expected = long.pivot(index=subject, columns=time, values="score")[list(times)]
    for frame in (long, long.sample(frac=1, random_state=1)):
        table = Table(frame)
        assert table.names == ("arm", *(f"score@{t}" for t in times))
        np.testing.assert_array_equal(table.frame[list(table.names[1:])], expected)
        assert "40 subjects" in table.notes[0] and "10 absent visits" in table.notes[0]
    assert answered(long, table.guesses[0]).n_cases == 110


def test_repeated_subjects_without_a_time_are_clusters():
    table = Table(visits().drop(columns="visit"))
    assert (table.n_cases, table.design.degrees_of_freedom) == (110, 39)
    assert "which column is the time?" in table.notes[0]


def test_members_of_a_household_are_no_visits_until_the_user_says_so():
    frame = visits(time="member", subject="household_id")
    table = Table(frame)
    assert (table.panel, table.design.degrees_of_freedom) == (None, 39)
    assert answered(frame, table.guesses[0]).panel.absent_visits == 10


def test_days_of_months_are_no_subjects():
    frame = pd.DataFrame({"Month": np.repeat([5, 6, 7], 30), "Day": np.tile(range(1, 31), 3)})
    table = Table(frame.assign(ozone=np.random.default_rng(0).normal(size=90)))
    assert (table.n_cases, table.has_design) == (90, False)


def test_a_visit_entered_twice_is_named():
    frame = pd.concat([visits(), visits().iloc[[4]]])
    with pytest.raises(InputError, match="“patient” 102 has 2 rows at “visit” 2"):
        Table(frame, subject="patient", time="visit")
    assert Table(frame).has_design


def survey():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "weight": rng.normal(75, 10, 120).round(1),
            "final_wt": rng.uniform(500, 9000, 120).round(),
            "stratum": np.repeat([1, 2, 3], 40),
            "psu": np.tile([1, 2], 60),
        }
    )


def test_weights_are_pointed_out_and_never_count_cases():
    frame = survey()
    table = Table(frame)
    assert not table.has_design
    assert [doubt.column for doubt in table.doubts] == ["final_wt"]
    table = answered(frame, table.doubts[0])
    assert (table.n_cases, table.names, table.doubts) == (120, ("weight",), ())
    np.testing.assert_allclose(table.design.weights, frame["final_wt"] / frame["final_wt"].mean())
    assert table.design.degrees_of_freedom == 6 - 3


def test_a_files_own_weighting_is_pointed_out():
    frame = pd.DataFrame({"x": list("abab"), "k": [3, 1, 2, 2]})
    frame.attrs["marlr"] = {"weight_by": "k"}
    assert "“k” is the file's WEIGHT BY" in Table(frame).notes[0]
