"""The overlap of rows, and the bounds that stand in when it is too large."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import marlr_core as marlr
from marlr_core.likelihood import bounds, overlap
from marlr_core.likelihood.face_value import fit_em
from marlr_core.networks.network import Structure
from tests.frames import encode


@pytest.mark.parametrize("seed", range(4))
def test_cells_are_exactly_the_states_that_rows_share(seed):
    masks = np.random.default_rng(seed).choice([1, 2, 4, 3, 6, 7], (12, 4)).astype(np.uint64)
    states = np.uint64(1) << np.array(list(product(range(3), repeat=4)), dtype=np.uint64)
    in_row = (masks[:, None] & states).all(axis=2)
    shared = in_row.sum(axis=0) > 1
    found = overlap.find_overlap(masks)
    in_cell = (found.masks[:, None] & states).all(axis=2)
    assert (in_cell.sum(axis=0) == shared).all()
    assert (found.has_rest == (in_row & ~shared).any(axis=1)).all()
    for row, cells in enumerate(np.split(found.cells, found.row_starts[1:-1])):
        assert (in_cell[cells].any(axis=0) == (in_row[row] & shared)).all()


def coin_tosses(n, columns, hidden):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(2, size=(n, columns)))
    return frame.mask(rng.random(frame.shape) < hidden)


@pytest.mark.parametrize(
    ("frame", "model"),
    [
        (marlr.simulate("alarm", n=400, mu=0.3, sigma=0), "alarm"),
        (coin_tosses(300, 14, 0.5), "independent"),
    ],
    ids=["peaked", "flat"],
)
def test_bounds_lie_on_their_side_and_keep_most_of_the_statistic(frame, model, monkeypatch):
    exact = marlr.likelihood_ratio(frame, model)
    monkeypatch.setattr(overlap, "_SPARE_CELLS", 0)
    monkeypatch.setattr(overlap, "_CELLS_PER_ROW", 5)
    bound = marlr.likelihood_ratio(frame, model)
    assert exact.exact
    assert not bound.exact
    assert bound.ll_fv == exact.ll_fv
    assert bound.ll_sat <= exact.ll_sat
    assert exact.lf - exact.duality_gap <= bound.lf <= exact.lf + 0.02
    assert exact.lr <= bound.lr <= 0.5 * exact.lr


def test_forty_columns_that_are_mostly_missing_give_a_negative_bound():
    fit = marlr.likelihood_ratio(coin_tosses(300, 40, 0.8), "independent")
    assert not fit.exact
    assert fit.lr < -0.5


def test_the_estimate_for_ems_completion_lies_just_above_its_divergence_by_enumeration():
    observations = encode(coin_tosses(300, 6, 0.5))
    em = fit_em(observations, Structure.from_edges(observations.names, []), rng=0)
    states = np.array(list(product(range(2), repeat=6)))
    model = np.array(em.network.tables)[range(6), states].prod(axis=1)
    joint = (observations.masks[:, None] >> states.astype(np.uint64) & 1).all(axis=2) * model
    completion = observations.shares @ (joint / joint.sum(axis=1, keepdims=True))
    divergence = stats.entropy(completion, model)
    estimate = bounds._em_completion_divergence(em, np.random.default_rng(0))
    assert divergence <= estimate <= divergence + 0.05
