"""Each column's part in the test."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from marlr_core.analysis import summary
from marlr_core.analysis.binning import quantile_ends
from marlr_core.analysis.choices import ColumnChoices
from marlr_core.analysis.kinds import Kind
from marlr_core.analysis.preparation import Use, prepare
from marlr_core.errors import InputError
from marlr_core.networks.models import parse_model
from marlr_core.reading.files import ReadOptions, parse_table

N = 300
ANSWER = np.resize(["yes", "no", "no", "?", "yes"], N)
ROWS = np.arange(N)


def prepared(columns, model="auto", **choices):
    data = pd.DataFrame(columns).to_csv(index=False).encode()
    table = parse_table(data, "t.csv", ReadOptions())
    model = parse_model(model) if isinstance(model, str) else model
    return prepare(table, ColumnChoices(**choices), model)


def plan(values, name="x", **choices):
    return prepared({name: values, "answer": ANSWER[: len(values)]}, **choices).plans[0]


def shuffled(values):
    return np.random.default_rng(0).permutation(values)


@pytest.mark.parametrize(
    ("values", "kind", "use"),
    [
        (ROWS % 6 + 1, Kind.CATEGORIES, Use.LEVELS),
        (ROWS % 19, Kind.CATEGORIES, Use.LEVELS),
        (np.where(ROWS < 5, 99, ROWS % 19), Kind.CATEGORIES, Use.LEVELS),
        ([f"{row % 20}0-{row % 20}9" for row in ROWS], Kind.CATEGORIES, Use.LEVELS),
        (ROWS % 50 + 18, Kind.CONTINUOUS, Use.BINNED),
        (ROWS / 7, Kind.CONTINUOUS, Use.BINNED),
        (shuffled(ROWS**2), Kind.CONTINUOUS, Use.BINNED),
        ([f"${row * 37:,}" for row in ROWS % 99], Kind.CONTINUOUS, Use.BINNED),
        (ROWS * 3 + 7, Kind.IDENTIFIER, Use.LEFT_OUT),
        (shuffled(ROWS), Kind.IDENTIFIER, Use.LEFT_OUT),
        ([f"P{row}" for row in ROWS[:30]], Kind.IDENTIFIER, Use.LEFT_OUT),
        ([f"remark {row % 90}" for row in ROWS], Kind.TEXT, Use.LEFT_OUT),
        ([f"{row % 28 + 1}/3/2024" for row in ROWS], Kind.DATES, Use.LEFT_OUT),
        (["same"] * N, Kind.CONSTANT, Use.LEFT_OUT),
        (["NA"] * N, Kind.EMPTY, Use.LEFT_OUT),
    ],
    ids=range(15),
)
def test_default_use(values, kind, use):
    found = plan(values)
    assert (found.kind, found.use) == (kind, use)
    assert bool(found.reason) == (use is not Use.LEVELS)


def test_a_repeated_identifier_is_known_by_its_name():
    assert plan(ROWS // 3, "patient_id").kind is Kind.IDENTIFIER
    assert plan(ROWS // 3, "paid").kind is Kind.CONTINUOUS


def test_bins_are_quantiles_and_keep_missing_cells_missing():
    values = pd.Series(shuffled(ROWS / 4)).mask(ROWS < 60)
    column = prepared({"x": values, "answer": ANSWER}, bins=4).frame["x"]
    assert (column.cat.codes == pd.qcut(values, 4).cat.codes).all()


def test_a_common_value_fills_one_bin_only():
    assert quantile_ends(np.array([900.0, *[10] * 10]), 3).tolist() == [1, 6, 11]
    assert quantile_ends(np.array([1.0, 1, 900]), 5).tolist() == [1, 2, 3]


def test_bins_follow_the_counts():
    table = {"age": range(20, 80, 3), "sex": "f", "count": [18] + [1] * 18 + [0]}
    frame = prepared(table, counts="count", bins_in=(("age", 2),)).frame
    assert frame["age"].tolist() == ["20"] + ["23 to 77"] * 19


def test_words_and_sets_survive_binning():
    values = [*range(100, 190), "<100", "{100|189}", "{100|101}"]
    column = plan(values).column.to_categorical()
    assert list(column[-3:]) == ["<100", "{100 to 129|160 to 189}", "100 to 129"]


def test_text_and_dates_can_be_tested_in_bins():
    towns = ["Oslo"] * 100 + ["Rome"] * 50 + [f"town {row}" for row in range(150)]
    assert plan(towns, bins_in=(("x", 3),)).column.cases().tolist() == [100, 50, 150]
    dates = pd.date_range("2024-01-01", periods=N)
    for form in ("%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%d", "%d %b %Y"):
        column = plan(dates.strftime(form), bins_in=(("x", 2),)).column
        assert column.codes.tolist() == [0] * 150 + [1] * 150


def test_a_left_out_column_that_predicts_gaps_is_named():
    dates = pd.date_range("2024-01-01", periods=N).astype(str)
    late = np.where((ROWS > 200) & (ROWS % 2 == 0), "?", np.resize(["a", "b", "c"], N))
    result = prepared({"day": dates, "id": shuffled(ROWS), "late": late, "answer": ANSWER})
    assert [plan.predicts for plan in result.plans[:2]] == [("late",), ()]
    assert "“day” is left out (dates or times), but it predicts" in summary.cautions(result)[0]


CROSS = {"a": list("xxyy?"), "b": list("pqpqp")}


@pytest.mark.parametrize("name", ["count", "Freq", "n"])
def test_counts_are_recognised_beside_row_names_too(name):
    result = prepared({"": range(1, 6), **CROSS, name: [30, 0, 12, 7, 9]})
    assert (result.counts, result.tested, result.n_cases) == (name, ("a", "b"), 58)
    assert summary.column_table(result)["Missing"].tolist() == [0, 9, 0, 0]
    assert "58 in all" in summary.overview(result)


def test_a_variable_named_like_counts_is_tested_and_pointed_out():
    result = prepared({"answer": ANSWER, "count": ROWS % 4})
    assert result.counts is None
    assert "not taken as counts" in summary.cautions(result)[0]
    scales = np.random.default_rng(0).integers(1, 6, (8, N))
    assert prepared(dict(zip([*"abcdefg", "freq"], scales, strict=True))).counts is None
    assert prepared({**CROSS, "count": [3, 1, 2, 2, 1]}, find_counts=False).counts is None


def test_a_stated_network_keeps_its_columns_and_spelling():
    levels = {"code": tuple(f"{code}.0" for code in range(100, 140)), "same": ("On", "Off")}
    model = replace(parse_model("[code][same|code]"), levels=levels)
    result = prepared({"code": ROWS % 40 + 100, "same": "on", "answer": ANSWER}, model)
    assert result.frame.iloc[1].to_dict() == {"code": "101.0", "same": "On"}
    assert result.plans[2].reason == "the model does not name it"


@pytest.mark.parametrize(
    ("model", "choices", "message"),
    [
        ("[a][c|a]", {}, "no column “c”"),
        ("naive-bayes:a", {"leave_out": ("a",)}, "The model names “a”"),
        ("auto", {"leave_out": ("a", "b")}, "No column is left"),
        ("auto", {"counts": "a"}, "Counts must be numbers"),
        ("auto", {"leave_out": ("a",), "as_levels": ("a",)}, "two different uses"),
        ("auto", {"bins": 1}, "from 2 to 64"),
    ],
)
def test_choices_that_cannot_be_met(model, choices, message):
    with pytest.raises(InputError, match=message):
        _ = prepared(CROSS, model, **choices).frame


def test_limits():
    wide = {f"q{number}": ["yes", "no"] * 2 for number in range(101)}
    with pytest.raises(InputError, match="101 columns to test, and the limit is 100"):
        _ = prepared(wide).frame
    assert prepared(wide, leave_out=("q0",)).frame.shape == (4, 100)
    with pytest.raises(InputError, match="“x” has 65 levels, and the limit is 64"):
        _ = prepared({"x": ROWS % 65, "answer": ANSWER}, as_levels=("x",)).frame


@pytest.mark.parametrize(
    ("values", "suspects"),
    [
        (["yes", "no", "Don't know", "unknown", "None"], {"Don't know", "unknown"}),
        ([1, 2, 3, 4, 5, 8, 9, -9], {"8", "9", "-9"}),
        ([*range(20, 70), 999], {"999"}),
        ([*range(20, 70), "about 30"], {"about 30"}),
        (["DE", "FR", "NA", "ZA"], {"NA"}),
        (["yes", "no", "N/A", "NA"], {"N/A"}),
        (list(range(11)), set()),
        (list(range(10)), set()),
        (list(range(60, 100)), set()),
        ([-2, -1, 0, 1, 2], set()),
    ],
)
def test_suspect_codes(values, suspects):
    result = prepared({"x": (values * N)[:N], "answer": ANSWER})
    assert {suspect.value for suspect in result.suspects} == suspects
