import numpy as np
import pandas as pd
import pytest
from scipy import stats

from marlr_core.diagnosis.mcar import check_mcar
from marlr_core.table.coding import encode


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
