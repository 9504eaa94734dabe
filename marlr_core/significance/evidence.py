"""Statistics on a common scale, and their ranks among the resamples.

Every function here takes the table itself in row 0 and its resamples below, and treats all rows
alike. That symmetry is what makes a rank a p-value, however the statistics were combined.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, log_ndtr, logsumexp

from marlr_core.arrays import Floats


class Rank(NamedTuple):
    """How many of the resamples are at least as extreme as the table."""

    exceeding: int
    resamples: int

    @property
    def pvalue(self) -> float:
        return (1 + self.exceeding) / (1 + self.resamples)

    @property
    def error(self) -> float:
        """The Monte Carlo standard error of `pvalue`."""
        return float(np.sqrt(self.pvalue * (1 - self.pvalue) / max(self.resamples, 1)))

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Where the p-value would settle with endless resamples."""
        return binomial_interval(self.exceeding, self.resamples, confidence)


def binomial_interval(hits: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """Clopper and Pearson's interval. scipy.stats has one too, but takes a second to import."""
    tail = (1 - confidence) / 2
    low = betaincinv(hits, trials - hits + 1, tail) if hits else 0.0
    high = betaincinv(hits + 1, trials - hits, 1 - tail) if hits < trials else 1.0
    return float(low), float(high)


def rank(statistics: Floats, tie: float = 1e-9) -> Rank:
    return Rank(int((statistics[1:] >= statistics[0] - tie).sum()), len(statistics) - 1)


def surprise(deviances: Floats, resolution: float, first: Floats | None = None) -> Floats:
    """About −log p for each χ²-like value, judged against the other rows of its column.

    Cube roots of such values are nearly normal. `resolution` is the least spread that they are
    granted, so that a column that hardly moves can't make rounding look like evidence. `first`
    is judged in place of row 0.
    """
    roots = np.cbrt(np.maximum(deviances, 0))
    others = len(roots) - 1
    mean = (roots.sum(axis=0) - roots) / others
    variance = np.maximum(((roots**2).sum(axis=0) - roots**2) / others - mean**2, 0)
    if first is not None:
        roots[0] = np.cbrt(first)
    standardised = -log_ndtr((mean - roots) / np.sqrt(variance + resolution**2))
    # One rare case is far outside a column of zeros, yet says no more than its deviance.
    return np.asarray(np.minimum(standardised, 2 * roots**3))


def soft_maximum(surprises: Floats, weights: Floats) -> Floats:
    """Each row's largest surprise, less a toll for its weight, and helped by the runners-up."""
    if not weights.any():
        return np.zeros(len(surprises))
    return np.asarray(2 * logsumexp(surprises / 2, b=weights / weights.sum(), axis=1))
