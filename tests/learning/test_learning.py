import numpy as np
import pandas as pd
import pytest
from scipy import stats

import marlr_core as marlr
from marlr_core.learning import expected_counts
from marlr_core.learning.contingency import Cases
from marlr_core.learning.structural_em import structure_for
from marlr_core.likelihood.face_value import fit_em
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.models import load_model


def resolve(frame, model, counts, seed):
    model = load_model(model)
    observations = model.encode(marlr.Table(frame, counts=counts))
    return observations, structure_for(model, observations, seed)


def test_g_squared_agrees_with_scipy():
    rng = np.random.default_rng(0)
    codes = rng.integers([[3], [4], [2]], size=(3, 400)).astype(np.uint8)
    cases = Cases(codes, np.array([3, 4, 2]), rng.random(400) + 0.5)
    strata = [stats.chi2_contingency(t, lambda_="log-likelihood") for t in cases.table([2, 0, 1])]
    g_squared, freedom = cases.dependence(0, [2], np.array([1]))
    assert g_squared[0] == pytest.approx(sum(stratum.statistic for stratum in strata))
    assert freedom[0] == sum(stratum.dof for stratum in strata)


@pytest.mark.parametrize(("most_listed", "error"), [(50_000, 1e-3), (0, 0.02)])
def test_expected_counts_give_back_ems_own_tables(most_listed, error, monkeypatch):
    monkeypatch.setattr(expected_counts, "_MAX_LISTED", most_listed)
    observations, structure = resolve(
        marlr.simulate("survey", n=20_000, sigma=0), "survey", None, 0
    )
    em = fit_em(observations, structure, rng=0)
    cases = expected_counts.expected_cases(em, np.random.default_rng(0))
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


@pytest.mark.parametrize("alike", [268, 270, 271, 275])
def test_an_edge_is_learned_just_when_it_raises_bic(alike):
    counts = [alike, 500 - alike, 500 - alike, alike]
    frame = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 1, 0, 1], "n": counts})
    g_squared = stats.power_divergence(counts, lambda_="log-likelihood").statistic
    assert len(resolve(frame, "learned", "n", 0)[1].edges) == (g_squared > np.log(1000))


def test_the_order_search_finds_a_collider_although_it_starts_from_the_common_effect():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 3000))
    frame = pd.DataFrame({"C": rng.random(3000) < 0.1 + 0.4 * (a + b), "A": a, "B": b})
    assert set(resolve(frame, "learned", None, 0)[1].edges) == {("A", "C"), ("B", "C")}
