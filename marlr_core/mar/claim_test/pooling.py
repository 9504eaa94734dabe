"""Rubin's rules for the claim's sums. With one table they change nothing."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri, fdtrc

from marlr_core.mar.claim_test.moments import Sums
from marlr_core.regression.variance import zero_pvalue


def pooled(tables: Sequence[Sums], complete_df: float) -> tuple[Sums, float]:
    """The mean sums with their total covariance, and Barnard and Rubin's degrees of freedom."""
    m = len(tables)
    if m == 1:
        return tables[0], complete_df
    values = np.array([sums.values for sums in tables])
    between = (1 + 1 / m) * np.atleast_2d(np.cov(values, rowvar=False))
    total = np.mean([sums.covariance for sums in tables], axis=0) + between
    lost = float(np.mean(between.diagonal() / np.maximum(total.diagonal(), 1e-300)))
    observed = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - lost)
    return Sums(values.mean(axis=0), total), 1 / (lost**2 / (m - 1) + 1 / observed)


def pooled_pvalue(tables: Sequence[Sums], complete_df: float) -> float:
    """For sums whose directions differ by imputation: the D2 rule of Li and others (1991)."""
    pvalues = np.array([zero_pvalue(*sums, complete_df) for sums in tables])
    m, k = len(tables), max(len(tables[0].values), 1)
    if m == 1:
        return float(pvalues[0])
    statistics = chdtri(k, np.clip(pvalues, 1e-300, 1))
    rise = (1 + 1 / m) * np.sqrt(statistics).var(ddof=1) + 1e-12
    f = (statistics.mean() / k - (m + 1) / (m - 1) * rise) / (1 + rise)
    return float(fdtrc(k, min(k ** (-3 / m) * (m - 1) * (1 + 1 / rise) ** 2, 1e9), max(f, 0)))
