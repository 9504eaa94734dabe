"""The pieces of the test, each against an answer found another way."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import marlr_core as marlr
from marlr_core.likelihood.face_value import fit_em
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.network import Structure
from marlr_core.significance import expectation
from marlr_core.significance.contingency import Cases
from marlr_core.significance.evidence import binomial_interval
from marlr_core.significance.learning import resolve
from marlr_core.significance.mcar_check import check_mcar
from marlr_core.significance.null_mechanism import fit_null_mechanism
from marlr_core.table.coding import encode


def test_g_squared_agrees_with_scipy():
    rng = np.random.default_rng(0)
    codes = rng.integers([[3], [4], [2]], size=(3, 400)).astype(np.uint8)
    cases = Cases(codes, np.array([3, 4, 2]), rng.random(400) + 0.5)
    strata = [stats.chi2_contingency(t, lambda_="log-likelihood") for t in cases.table([2, 0, 1])]
    g_squared, freedom = cases.dependence(0, [2], np.array([1]))
    assert g_squared[0] == pytest.approx(sum(stratum.statistic for stratum in strata))
    assert freedom[0] == sum(stratum.dof for stratum in strata)


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_binomial_interval_agrees_with_scipy(hits):
    assert binomial_interval(hits, 40) == pytest.approx(stats.binomtest(hits, 40).proportion_ci())


@pytest.mark.parametrize(("most_listed", "error"), [(50_000, 1e-3), (0, 0.02)])
def test_expected_counts_give_back_ems_own_tables(most_listed, error, monkeypatch):
    monkeypatch.setattr(expectation, "_MAX_LISTED", most_listed)
    observations, structure = resolve(
        marlr.simulate("survey", n=20_000, sigma=0), "survey", None, 0
    )
    em = fit_em(observations, structure, rng=0)
    cases = expectation.expected_cases(em, np.random.default_rng(0))
    assert cases.weights.sum() == pytest.approx(20_000)
    for child, table in enumerate(em.network.tables):
        counts = cases.table([*structure.parents[child], child])
        assert counts / counts.sum(axis=-1, keepdims=True) == pytest.approx(table, abs=error)


def skeleton(structure):
    return set(map(frozenset, structure.edges))


def test_structural_em_finds_the_network_when_hardly_a_row_is_complete():
    frame = marlr.simulate("sachs", n=8000, mu=0.25, sigma=0)
    _, learned = resolve(frame, "learned", None, 0)
    assert len(frame.dropna()) < 500
    assert len(skeleton(learned) ^ skeleton(load_bundled("sachs").structure)) <= 2


def test_the_tree_is_the_chain_that_made_the_data():
    rng = np.random.default_rng(0)
    chain = np.cumsum(rng.random((2000, 4)) < [0.5, 0.2, 0.2, 0.2], axis=1) % 2
    frame = pd.DataFrame(chain, columns=list("ABCD")).mask(rng.random(chain.shape) < 0.3)
    _, tree = resolve(frame[list("CADB")], "tree", None, 0)
    assert skeleton(tree) == {frozenset("AB"), frozenset("BC"), frozenset("CD")}


def coarsened_at_random(n, rng):
    """A's holes depend on B where B is recorded, and C is often known only as {x|y}."""
    frame = pd.DataFrame(rng.choice(list("xyz"), (n, 3)), columns=list("ABC"))
    frame["B"] = frame["B"].mask(rng.random(n) < 0.4)
    frame["A"] = frame["A"].mask(rng.random(n) < np.where(frame["B"] == "x", 0.6, 0.05))
    blurred = (frame["C"] != "z") & (rng.random(n) < np.where(frame["B"] == "y", 0.7, 0.1))
    return frame.assign(C=frame["C"].mask(blurred, "{x|y}"))


@pytest.mark.parametrize("order", list(permutations("ABC"))[::2])
def test_the_null_mechanism_reproduces_a_car_table(order):
    rng = np.random.default_rng(0)
    table = encode(coarsened_at_random(50_000, rng)[list(order)])
    network = fit_em(table, Structure.from_edges(order, []), rng=0).network
    resample = fit_null_mechanism(table).resample(network, 50_000, rng)
    assert (resample.masks == table.masks).all()
    assert stats.chi2_contingency([resample.counts, table.counts]).pvalue > 0.001


def test_set_valued_cells_are_tested():
    rng = np.random.default_rng(1)
    frame = coarsened_at_random(3000, rng)
    assert marlr.mar_test(frame, "independent", n_resamples=39).verdict == "not-rejected"
    frame["C"] = frame["C"].mask((frame["C"] == "x") & (frame["B"] == "z"), "{x|y}")
    assert marlr.mar_test(frame, "independent", n_resamples=39).verdict == "mar-rejected"


def test_the_mcar_check_agrees_with_fishers_exact_test_on_one_pair():
    frame = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, None, 1, None], "n": [12, 3, 7, 8]})
    check = check_mcar(encode(frame, "n"), 20_000, np.random.default_rng(0))
    assert check.rank.pvalue == pytest.approx(
        stats.fisher_exact([[12, 3], [7, 8]]).pvalue, abs=0.01
    )


def test_the_mcar_check_holds_its_level_on_sparse_tables():
    rng = np.random.default_rng(0)
    rejections = 0
    for _ in range(200):
        frame = pd.DataFrame(rng.integers(15, size=(40, 4))).mask(rng.random((40, 4)) < 0.1)
        rejections += check_mcar(encode(frame), 99, rng).rank.pvalue <= 0.05
    assert 2 <= rejections <= stats.binom.isf(0.001, 200, 0.05)
