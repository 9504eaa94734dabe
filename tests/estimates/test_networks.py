"""Shares in categorical tables: published answers, set cells, and a network's EM and AI&M."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import marlr_core as marlr
from marlr_core.estimates.submodel import submodel
from marlr_core.networks.bundled import load_bundled

REFERENCE = Path(__file__).parents[1] / "reference"


def reference(name):
    return pd.read_csv(REFERENCE / f"{name}.csv", na_values="?")


def table(*rows, asked_if=False):
    frame = pd.DataFrame(rows, columns=["a", "b", "count"])
    return marlr.Table(frame, counts="count", asked_if=asked_if)


def test_the_slovenian_plebiscite():
    votes = {"attendance": "yes", "independence": "yes"}
    answer = marlr.estimate(reference("slovenia-plebiscite"), event=votes, model="saturated")
    assert answer.complete_cases.estimate == pytest.approx(0.93, abs=0.002)
    assert answer.bounds == pytest.approx((0.6938, 0.9055), abs=1e-4)
    assert answer.network.em.low == answer.network.em.high == pytest.approx(0.8826, abs=1e-4)
    assert answer.mar.estimate == pytest.approx(0.8826, abs=0.002)
    assert (answer.mar.low, answer.mar.high) == pytest.approx(answer.network.em.interval, abs=0.004)
    assert (answer.network.aim.low, answer.network.aim.high) == answer.bounds
    ends = [answer.at(ratio, None, None).shifted.estimate for ratio in (1e-15, 1e15)]
    assert ends == pytest.approx(answer.bounds)


def test_the_crime_survey():
    # Schafer's EM estimate has 0.1358 for victims at the first visit only, and 0.0685 at both.
    asked = {"event": "yes", "among": {"first_visit": "yes"}, "model": "saturated"}
    answer = marlr.estimate(reference("crime-survey"), "second_visit", **asked)
    assert answer.complete_cases.estimate == pytest.approx(38 / 114)
    assert answer.network.em.low == pytest.approx(0.0685 / (0.1358 + 0.0685), abs=1e-3)
    assert answer.mar.estimate == pytest.approx(answer.network.em.low, abs=answer.mar.se / 5)


def test_two_coins_give_the_published_estimates():
    coins = marlr.Table(reference("two-coins-jaeger2022"), counts="count", asked_if=False)
    network = marlr.estimate(coins, "B", event="t", model="independent").network
    assert network.em.low == network.em.high == pytest.approx(0.2727, abs=1e-4)
    assert network.aim.low == network.aim.high == pytest.approx(0.2, abs=1e-4)
    assert network.aim.interval[0] < 0.2 < network.aim.interval[1]


@pytest.mark.parametrize(("same", "is_contradicted"), [(400, True), (250, False)])
def test_aim_says_when_no_completion_fits_the_model(same, is_contradicted):
    rows = (0, 0, same), (0, 1, 500 - same), (1, 0, 500 - same), (1, 1, same), (1, None, 50)
    answer = marlr.estimate(table(*rows), "b", model="independent")
    assert ("contradict" in str(answer)) is is_contradicted


def test_aim_gives_a_range_where_its_optimum_is_not_unique():
    # P(a) = 1/2 is known. Of b = 1, independence needs one share in both halves: 0.2 to 0.5 of the
    # first half allow it, and 0.4 to 0.8 of the second.
    rows = (0, 1, 200), (0, 0, 500), (0, None, 300), (1, 1, 400), (1, 0, 200), (1, None, 400)
    aim = marlr.estimate(table(*rows), "b", model="independent").network.aim
    assert (aim.low, aim.high) == pytest.approx((0.4, 0.5), abs=2e-3)


def test_em_gives_no_number_from_its_start_nor_for_those_not_asked():
    rows = (0, 1, 100), (0, 0, 300), (0, None, 100), (1, None, 500)
    em = marlr.estimate(table(*rows), "b", model="[a][b|a]").network.em
    assert em.low < 0.2 and em.high > 0.55
    asked = table(*rows, asked_if={"b": ("a", [0])})
    em = marlr.estimate(asked, "b", model="[a][b|a]").network.em
    assert em.low == em.high == pytest.approx(0.25, abs=1e-4)


@pytest.mark.parametrize("model", ["auto", "tree", "learned"])
def test_a_learned_network_gives_no_answers(model):
    with pytest.raises(marlr.InputError, match="state it"):
        marlr.estimate(reference("crime-survey"), "first_visit", model=model)


@pytest.mark.parametrize("given", [{}, {"independence": "yes"}])
def test_aims_range_equals_a_general_solvers(given):
    frame = reference("slovenia-plebiscite")
    model = "[secession|independence][attendance|independence][independence]"
    aim = marlr.estimate(frame, "attendance", among=given, model=model, m=2).network.aim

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
    assert (aim.low, aim.high) == pytest.approx(ends, abs=2e-3)


@pytest.mark.parametrize(
    ("event", "given"),
    [
        ({"a": ["low", "mid"]}, {}),
        ({"a": ["low"], "b": ["x"]}, {}),
        ({"a": ["low"]}, {"b": ["x"]}),
        ({"a": ["low"]}, {"a": ["low", "high"]}),
    ],
)
def test_bounds_are_the_extremes_of_all_completions(event, given):
    sets = {"a": ["low", "mid", "high"], "b": ["x", "y"]}
    rows = (
        ("low", "x", 3), ("high", "x", 2), ("mid", "y", 1), ("{low|mid}", "x", 2),
        ("{mid|high}", None, 1), (None, "y", 3), ("low", None, 1), (None, None, 1),
    )  # fmt: skip

    def holds(levels, state):
        return all(state["ab".index(name)] in own for name, own in levels.items())

    def members(name, cell):
        return sets[name] if cell is None else cell.strip("{}").split("|")

    counts, answers = np.array([row[2] for row in rows]), []
    for states in product(*(product(members("a", a), members("b", b)) for a, b, _ in rows)):
        inside = counts * [holds(given, state) for state in states]
        answers.append(inside @ [holds(event, state) for state in states] / inside.sum())
    answer = marlr.estimate(table(*rows), event=event, among=given)
    assert answer.bounds == pytest.approx((min(answers), max(answers)))
    assert min(answers) < answer.mar.estimate < max(answers)


def test_set_cells_inform_the_imputations():
    # Half of all cases are high. The rest split 3 to 1, and most of them show only a set.
    cases = table(
        ("low", 0, 150), ("mid", 0, 50), ("{low|mid}", 0, 800), ("high", 0, 1000), (None, 0, 2000)
    )
    assert marlr.estimate(cases, "a", event="low").mar.estimate == pytest.approx(0.375, abs=0.01)


def test_a_wide_network_is_narrowed_to_the_nearest_columns():
    frame = marlr.simulate("alarm", n=1000, sigma=0, mu=0.2)
    answer = marlr.estimate(frame, "HR", event="HIGH", model="alarm", m=2)
    low, high = answer.network.aim.interval
    assert low < answer.complete_cases.estimate < high < low + np.ptp(answer.bounds)
    assert "nearest columns" in str(answer)


def test_a_submodel_joins_the_children_of_a_column_left_out():
    asia = load_bundled("asia")
    # With 64 levels, `smoke` is too large to list, and its children are dependent without it.
    levels = [tuple(map(str, range(64 if name == "smoke" else 2))) for name in asia.names]
    frame = pd.DataFrame([["0"] * 8], columns=asia.names)
    stated = dict(zip(asia.names, levels, strict=True))
    observations = marlr.Table(frame).observations(asia.names, stated)
    _, graph = submodel(observations, asia.structure, [0, 1, 3, 4, 5, 6, 7])
    kept = {frozenset(edge) for edge in asia.structure.edges if "smoke" not in edge}
    assert set(map(frozenset, graph.edges)) == kept | {frozenset(("lung", "bronc"))}
