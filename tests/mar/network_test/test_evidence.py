"""Each source of evidence, on a table built so that it alone can decide."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import marlr_core as marlr
from marlr_core.mar.network_test.ordering import sorted_observations, sorted_structure
from marlr_core.mar.network_test.resampling import Resampling
from marlr_core.mar.network_test.stopping import Stopping
from marlr_core.mar.network_test.test import network_test, rejects_mar
from marlr_core.mar.verdict import Reason
from marlr_core.networks.model_string import parse_model_string
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario
from tests.frames import encode


def under_independence(rows, names, n_resamples=39):
    frame = pd.DataFrame(rows, columns=[*names, "n"], dtype="Int64")
    return marlr.mar_test(frame, "independent", "n", n_resamples=n_resamples)


@pytest.fixture(scope="module")
def parity():
    """C is hidden only where A + B + C is odd, which leaves every pair exactly independent."""
    rows = []
    for a, b, c in product([0, 1], repeat=3):
        hidden = 100 * (a ^ b ^ c)
        rows += [(a, b, c, 250 - hidden), (a, b, None, hidden)]
    return under_independence(rows, "ABC")


def test_lr_rejects_where_no_single_edge_shows(parity):
    assert parity.scan_pvalue > 0.5
    assert parity.pvalue == parity.lr_pvalue == 1 / 40


def test_a_conflict_whose_gaps_follow_no_recorded_column_is_put_down_to_the_model(parity):
    assert min(parity.mcar_pvalue, parity.model_pvalue) > 0.5
    assert (parity.verdict, parity.reason) == ("model-misfit", Reason.GAPS_LOOK_RANDOM)


def test_a_dependence_between_complete_columns_counts_against_the_model_alone():
    rows = [
        (a, b, c, (3 if a == b else 1) * (20 if c is None else 40))
        for a, b, c in product([0, 1], [0, 1], [0, 1, None])
    ]
    result = under_independence(rows, "ABC")
    assert result.model_pvalue == 1 / 40
    assert result.scan_pvalue > 0.5


@pytest.mark.parametrize("seed", range(2))
def test_a_wrong_model_of_a_wide_table_is_not_blamed_on_its_mar_gaps(seed):
    # No two rows are alike, so D_sat of the whole table can't see that 1 often copies 0.
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(4, size=(400, 14)))
    frame[1] = frame[1].mask(rng.random(400) < 0.4, frame[0])
    frame[1] = frame[1].mask(rng.random(400) < np.where(frame[2] == 0, 0.25, 0.02))
    result = marlr.mar_test(frame, "independent", n_resamples=39)
    assert max(result.pvalue, result.mcar_pvalue) <= 0.05
    assert result.reason == Reason.NO_MECHANISM_FITS


def test_a_conflict_that_the_gaps_point_to_outranks_a_somewhat_stronger_one():
    gaps_follow_a = {(0, 0): 24, (0, 1): 24, (0, None): 2, (1, 0): 18, (1, 1): 12, (1, None): 20}
    dependent = {(0, 0): 11, (0, 1): 9, (1, 0): 9, (1, 1): 11}
    rows = [
        (*ab, *cd, gaps_follow_a[ab] * dependent[cd]) for ab in gaps_follow_a for cd in dependent
    ]
    g_squared_ab, g_squared_cd = (
        stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
        for table in (40 * np.array([[24, 24], [18, 12]]), 100 * np.array([[11, 9], [9, 11]]))
    )
    assert g_squared_ab < g_squared_cd
    conflicts = under_independence(rows, "ABCD", 199).conflicts
    assert [set(conflict.columns) for conflict in conflicts] == [set("AB"), set("CD")]


def test_the_search_over_45_edges_names_a_false_conflict_no_more_often_than_alpha_allows():
    rng, tables = np.random.default_rng(0), 10
    named = 0
    for _ in range(tables):
        frame = pd.DataFrame(rng.integers(2, size=(150, 10))).mask(rng.random((150, 10)) < 0.03)
        named += bool(marlr.mar_test(frame, "independent", n_resamples=19, rng=rng).conflicts)
    assert named <= stats.binom.isf(0.001, tables, 0.05)


def noisy_copy(column, rng):
    return np.where(rng.random(len(column)) < 0.15, rng.integers(20, size=len(column)), column)


def test_rare_events_that_a_table_happens_to_lack_do_not_make_its_true_model_look_wrong():
    rng, tables = np.random.default_rng(0), 20
    alarms = 0
    for _ in range(tables):
        a = rng.integers(20, size=600)
        b = noisy_copy(a, rng)
        frame = pd.DataFrame({"B": b, "C": noisy_copy(b, rng)}).mask(rng.random((600, 2)) < 0.1)
        result = marlr.mar_test(frame.assign(A=a), "[A][B|A][C|B]", n_resamples=19, rng=rng)
        alarms += result.model_pvalue <= 0.05
    assert alarms <= stats.binom.isf(0.001, tables, 0.05)


def test_a_deterministic_table_stays_so_in_the_null_model():
    a = np.arange(600) % 20
    observations = encode(pd.DataFrame({"A": a, "copy": a}))
    null = Resampling(observations, parse_model_string("[A][copy|A]"), 0).null.sampler.network
    assert null.tables[1] == pytest.approx(np.eye(20), abs=0.001)


def test_a_study_counts_the_rejections_that_the_whole_test_gives():
    settings = {"stopping": Stopping.after(19), "alpha": 0.05, "seed": 0}
    pairs = []
    for index in range(6):
        dataset = draw_dataset(Scenario("cancer", 3000), 0, index)
        table = sorted_observations(dataset.observations)
        graph = sorted_structure(dataset.network.structure)
        verdict = network_test(table, graph, **settings).verdict
        pairs.append((rejects_mar(table, graph, **settings), verdict == "mar-rejected"))
    assert set(pairs) == {(True, True), (False, False)}


def test_the_directed_test_is_one_sided_in_the_direction_that_the_gaps_predict():
    # C tells that B is hidden when it is 1, and A that it is hidden when A is 1. Where A is 1 the
    # recorded B should then be 0 too often. `lean` is what it does instead.
    def directed_pvalue(lean):
        rows = []
        for a, b, c in product([0, 1], repeat=3):
            cases = (800 if b == c else 200) * (1 + lean * (1 if a == b else -1))
            hidden = round(cases * (0.15 if a and b else 0.02))
            rows += [(a, b, c, round(cases) - hidden), (a, None, c, hidden)]
        frame = pd.DataFrame(rows, columns=[*"ABC", "n"], dtype="Int64")
        return marlr.mar_test(frame, "[A][B][C|B]", "n", n_resamples=39).directed_pvalue

    assert directed_pvalue(-0.05) == 1 / 40
    assert directed_pvalue(0.07) > 0.9


def test_an_edge_that_beats_the_sparse_mechanism_takes_the_blame():
    # D follows A a little. Its gaps are at random, and follow more columns than a sparse rule can.
    rows = []
    for a, b, c, e, d in product([0, 1], repeat=5):
        cases = 220 if a == d else 180
        hidden = round(cases * (0.15 + 0.15 * (b + c + e)))
        rows += [(a, b, c, e, d, cases - hidden), (a, b, c, e, None, hidden)]
    result = under_independence(rows, "ABCED")
    assert result.pvalue <= 0.05 < result.model_pvalue
    assert result.reason == Reason.EDGE_FITS_BETTER
