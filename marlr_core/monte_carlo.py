"""Monte Carlo p-values: a statistic's rank among its simulated values."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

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
    """The table's own statistic comes first, and the simulated ones after it."""
    return Rank(int((statistics[1:] >= statistics[0] - tie).sum()), len(statistics) - 1)
