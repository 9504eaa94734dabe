import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from marlr_core.errors import InputError
from marlr_core.figures.sensitivity import estimates_figure, tipping_figure
from marlr_core.networks.bundled import load_bundled
from marlr_core.sensitivity.assess import assess
from marlr_core.sensitivity.estimates import bounds, wilson
from marlr_core.sensitivity.profile import aim_estimate
from marlr_core.sensitivity.question import Question, default_question, target_of
from marlr_core.estimates.submodel import submodel
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario
from marlr_core.table.coding import encode

REFERENCE = Path(__file__).parents[1] / "reference"
VOTES_YES = Question((("attendance", "yes"), ("independence", "yes")))


def reference(name):
    return pd.read_csv(REFERENCE / f"{name}.csv", na_values="?")


def table(*rows):
    return pd.DataFrame(rows, columns=["a", "b", "count"])


@pytest.fixture(scope="module")
def slovenia():
    return assess(reference("slovenia-plebiscite"), VOTES_YES, counts="count")


def test_the_slovenian_plebiscite_by_default(slovenia):
    assert slovenia.complete_cases.low == pytest.approx(1439 / 1549)
    assert slovenia.mar.text == "0.8826"
    assert slovenia.bounds.text == slovenia.aim.text == "0.6938 to 0.9055"
    assert "no one answer" in slovenia.aim_sentence
    assert "above 0.5, and no missing value can change that." in slovenia.tipping_sentence
    assert json.loads(json.dumps(slovenia.to_dict(), allow_nan=False))["open_cases"] == 439


def test_the_tipping_curve_runs_from_bound_to_bound(slovenia):
    assert slovenia.tipping.at(1e-12) == pytest.approx(slovenia.bounds.low, abs=1e-6)
    assert slovenia.tipping.at(1e12) == pytest.approx(slovenia.bounds.high, abs=1e-6)
    stricter = replace(slovenia, question=replace(VOTES_YES, threshold=0.85))
    assert slovenia.tipping.at(stricter.tipping_point) == pytest.approx(0.85)
    assert "falls to 0.85" in stricter.tipping_sentence


def test_one_column_has_closed_forms():
    frame = pd.DataFrame({"a": ["yes", "no", None], "count": [600, 200, 200]})
    result = assess(frame, Question((("a", "yes"),), threshold=0.7), counts="count")
    # 100 of the 200 open cases bring 600 to 700: even odds, where MAR predicts 3 to 1.
    assert result.tipping_point == pytest.approx(1 / 3, rel=1e-3)
    # The blank rows add nothing. 100 resamples give a standard error to within 7%.
    width = np.ptp(result.mar.interval)
    assert width == pytest.approx(np.ptp(wilson(0.75, 800)), rel=0.21)


def test_wilsons_interval_equals_scipys():
    from scipy.stats import binomtest

    for hits in (0, 7, 20):
        assert wilson(hits / 20, 20) == pytest.approx(
            binomtest(hits, 20).proportion_ci(method="wilson")
        )


def test_two_coins_give_the_published_estimates():
    frame = reference("two-coins-jaeger2022")
    result = assess(frame, Question((("B", "t"),)), "independent", "count")
    assert result.mar.low == pytest.approx(0.2727, abs=1e-4)
    assert result.aim.low == result.aim.high == pytest.approx(0.2, abs=1e-4)
    assert result.aim.interval[0] < 0.2 < result.aim.interval[1] < result.bounds.interval[1]


def test_aim_says_when_no_completion_fits_the_model():
    frame = table((0, 0, 400), (0, 1, 100), (1, 0, 100), (1, 1, 400), (1, None, 50))
    question = Question((("b", "1"),))
    assert "contradict" in assess(frame, question, "independent", "count").aim_sentence
    frame["count"] = [250, 250, 240, 260, 50]
    assert "contradict" not in assess(frame, question, "independent", "count").aim_sentence


def test_aim_gives_a_range_where_its_optimum_is_not_unique():
    # P(a) = 1/2 is known. Of b = 1, independence needs one share in both halves: 0.2 to 0.5 of the
    # first half allow it, and 0.4 to 0.8 of the second.
    frame = table(
        (0, 1, 200), (0, 0, 500), (0, None, 300), (1, 1, 400), (1, 0, 200), (1, None, 400)
    )
    result = assess(frame, Question((("b", "1"),)), "independent", "count")
    assert (result.bounds.low, result.bounds.high) == pytest.approx((0.3, 0.65))
    assert (result.aim.low, result.aim.high) == pytest.approx((0.4, 0.5), abs=2e-3)


@pytest.mark.parametrize("given", [(), (("independence", "yes"),)])
def test_aims_range_equals_a_general_solvers(given):
    frame, question = reference("slovenia-plebiscite"), Question((("attendance", "yes"),), given)
    model = "[secession|independence][attendance|independence][independence]"
    result = assess(frame, question, model, "count")

    cells = frame[frame["count"] > 0].to_numpy()
    states = list(product(["yes", "no"], repeat=3))
    row, state = np.nonzero(
        [
            [all(pd.isna(c) or c == v for c, v in zip(r, s, strict=False)) for s in states]
            for r in cells
        ]
    )
    shares = cells[:, 3].astype(float) / cells[:, 3].sum()

    def joint(completion):
        return np.bincount(state, completion).reshape(2, 2, 2)

    def answer(completion):
        part = joint(completion)[..., :1] if given else joint(completion)
        return part[:, 0].sum() / part.sum()

    def misfit(completion):
        p = joint(completion)
        return [*(np.bincount(row, completion) - shares), *(p[0, 0] * p[1, 1] - p[0, 1] * p[1, 0])]

    ends = [
        answer(
            minimize(
                lambda completion, side=side: side * answer(completion),
                (shares / np.bincount(row))[row],
                method="SLSQP",
                bounds=[(0, 1)] * len(row),
                constraints={"type": "eq", "fun": misfit},
                options={"ftol": 1e-12, "maxiter": 1000},
            ).x
        )
        for side in (1, -1)
    ]
    assert (result.aim.low, result.aim.high) == pytest.approx(ends, abs=2e-3)


@pytest.mark.parametrize(
    "question",
    [
        Question((("a", "low"), ("a", "mid"))),
        Question((("a", "low"), ("b", "x"))),
        Question((("a", "low"),), (("b", "x"),)),
        Question((("a", "low"),), (("a", "low"), ("a", "high"))),
    ],
)
def test_bounds_are_the_extremes_of_all_completions(question):
    sets = {"a": ["low", "mid", "high"], "b": ["x", "y"]}
    frame = table(
        ("low", "x", 3), ("high", "x", 2), ("mid", "y", 1), ("{low|mid}", "x", 2),
        ("{mid|high}", None, 1), (None, "y", 2.5), ("low", None, 1), (None, None, 1),
    )  # fmt: skip

    def holds(pairs, state):
        return all((name, state["ab".index(name)]) in pairs for name, _ in pairs)

    def members(name, cell):
        return sets[name] if pd.isna(cell) else cell.strip("{}").split("|")

    options = [product(members("a", a), members("b", b)) for a, b, _ in frame.to_numpy()]
    counts, answers = frame["count"].to_numpy(), []
    for states in product(*options):
        given = counts * [holds(question.given, state) for state in states]
        answers.append(given @ [holds(question.event, state) for state in states] / given.sum())
    result = assess(frame, question, "saturated", "count")
    assert (result.bounds.low, result.bounds.high) == pytest.approx((min(answers), max(answers)))
    assert min(answers) <= result.mar.low <= max(answers)


def test_counts_stand_for_repeated_rows(slovenia):
    frame = reference("slovenia-plebiscite")
    cases = frame.loc[frame.index.repeat(frame["count"])].drop(columns="count")
    assert assess(cases, VOTES_YES).estimates == slovenia.estimates


def test_a_wide_table_is_narrowed_to_what_the_model_implies():
    dataset = draw_dataset(Scenario("alarm", n=1000, sigma=0, mu=0.2), 0, 0)
    observations, alarm = dataset.observations, dataset.network
    target = target_of(Question((("HR", "HIGH"),)), observations)
    aim, widest = (
        aim_estimate(observations, alarm.structure, "Alarm", target, 0, None),
        bounds(observations, target),
    )
    complete = target.complete_counts(observations)
    assert aim.interval[0] < complete[0] / complete.sum() < aim.interval[1]
    assert np.ptp(aim.interval) < np.ptp(widest.interval) and "nearest columns" in aim.assumes


def test_a_submodel_joins_the_children_of_a_column_left_out():
    asia = load_bundled("asia")
    # With 64 levels, `smoke` is too large to list, and its children are dependent without it.
    levels = [tuple(map(str, range(64 if name == "smoke" else 2))) for name in asia.names]
    frame = pd.DataFrame([["0"] * 8], columns=asia.names)
    observations = encode(frame, levels=dict(zip(asia.names, levels, strict=True)))
    _, graph = submodel(observations, asia.structure, [0, 1, 3, 4, 5, 6, 7])
    kept = {frozenset(edge) for edge in asia.structure.edges if "smoke" not in edge}
    assert set(map(frozenset, graph.edges)) == kept | {frozenset(("lung", "bronc"))}


def test_a_fully_recorded_question_has_one_answer():
    result = assess(table((0, 1, 3), (1, None, 1)), Question((("a", "0"),)), counts="count")
    assert {estimate.text for estimate in result.estimates} == {"0.7500"}
    assert result.sentences[0].endswith("No missing value can change that.")


def test_the_default_question_skips_a_blank_column():
    frame = table(("x", None, 1), ("y", None, 5), (None, None, 2))
    assert default_question(encode(frame, "count")) == Question((("a", "y"),))


@pytest.mark.parametrize(
    ("event", "named"),
    [((("c", "1"),), "'c'"), ((("a", "7"),), "'7'"), ((("a", "0"), ("b", "1")), "No case records")],
)
def test_a_question_without_an_answer_is_refused(event, named):
    frame = table((0, None, 3), (1, None, 3), (None, 0, 3), (None, 1, 3))
    with pytest.raises(InputError, match=named):
        assess(frame, Question(event), counts="count")


def test_the_figures_show_the_numbers(slovenia):
    drawn = [tuple(trace.x) for trace in estimates_figure(slovenia).data]
    assert drawn[1::2] == [(estimate.low, estimate.high) for estimate in slovenia.estimates]
    departed = replace(slovenia, question=replace(VOTES_YES, odds_ratio=0.1))
    assert tipping_figure(departed).data[-1].y == (slovenia.tipping.at(0.1),)
