import numpy as np
import pandas as pd
import pytest
from scipy import stats

from marlr_core.diagnosis.mcar import check_mcar
from tests.frames import encode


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


def test_sets_of_levels_are_not_gaps_in_a_column_that_has_missing_cells():
    # B copies A. A fifth of B is missing whatever A is, and half of x and y shows only as a set.
    shown = {"x": ["x", "{x|y}"], "y": ["y", "{x|y}"], "z": ["z", "z"]}
    rows = [(a, b) for a in "xyz" for b in [None, *shown[a] * 2] * 40]
    check = check_mcar(encode(pd.DataFrame(rows)), 99, np.random.default_rng(0))
    assert check.rank.pvalue == 1
    assert check.pairs[0].rates == pytest.approx([0.2] * 3)
