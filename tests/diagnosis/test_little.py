"""Little's test, against a plain fit of the normal model by direct search."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

import marlr_core as marlr
from marlr_core.diagnosis.little import Trouble


def normal_table(n, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n, 1)) + rng.normal(size=(n, 3))
    return pd.DataFrame(values, columns=list("abc")).mask(rng.random((n, 3)) < 0.2)


def by_direct_search(frame):
    values = frame.dropna(how="all").to_numpy()
    seen = ~np.isnan(values)
    patterns = [(own, values[(seen == own).all(axis=1)][:, own]) for own in np.unique(seen, axis=0)]

    def unpacked(theta):
        root = np.zeros((3, 3))
        root[np.tril_indices(3)] = theta[3:]
        return [(x, theta[:3][own], (root @ root.T)[np.ix_(own, own)]) for own, x in patterns]

    def deviance(theta):
        return -sum(multivariate_normal.logpdf(*part).sum() for part in unpacked(theta))

    best = minimize(deviance, [0, 0, 0, 1.4, 0.7, 1.2, 0.7, 0.4, 1.2], method="SLSQP", tol=1e-10).x
    steps = [(len(x), x.mean(axis=0) - mean, cov) for x, mean, cov in unpacked(best)]
    statistic = sum(n * step @ np.linalg.solve(cov, step) for n, step, cov in steps)
    return statistic, sum(own.sum() for own, _ in patterns) - 3


@pytest.mark.parametrize("n", [60, 600])
def test_matches_a_direct_fit(n):
    little = marlr.diagnose(normal_table(n)).little
    assert (little.statistic, little.df) == pytest.approx(by_direct_search(normal_table(n)), 1e-3)
    assert little.troubles == ()


def test_a_sum_of_other_columns_changes_nothing():
    frame = normal_table(300).assign(d=np.random.default_rng(1).normal(size=300))
    with_sum = marlr.diagnose(frame.assign(e=frame["a"] + frame["d"])).little
    assert with_sum.statistic == pytest.approx(marlr.diagnose(frame).little.statistic)


def test_says_when_it_cannot_be_run_or_trusted():
    def troubles(frame, **options):
        return marlr.diagnose(marlr.Table(frame, **options)).little.troubles

    frame, rng = normal_table(300), np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(300, 20))).mask(rng.random((300, 20)) < 0.1)
    assert troubles(frame.assign(w=rng.random(300)), weights="w") == (Trouble.DESIGN,)
    assert troubles(np.exp(wide)) == (Trouble.HEAVY_TAILS,)
    assert Trouble.SPARSE in troubles(wide[:60])
    assert troubles(wide[:15]) == (Trouble.TOO_FEW_CASES,)
    assert troubles(frame.dropna()) == (Trouble.NO_GAPS,)
    words = pd.DataFrame({"a": list("pqr") * 20, "b": ["u", "v", "w", None] * 15})
    assert troubles(words) == (Trouble.NO_NUMBERS,)
