"""Rubin's rules, and the 95% interval of each kind of estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from marlr_core.arrays import Floats
from marlr_core.estimates.fitting import Fitted

COLUMNS = ["estimate", "se", "low", "high"]


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval. An odds ratio's `se` is that of its logarithm."""

    estimate: float
    se: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Pooled:
    """Over `m` imputations, with a number for each shift. An odds ratio is on the log scale."""

    means: Floats
    within: Floats
    between: Floats
    m: int
    complete_freedom: float

    @classmethod
    def of(cls, fits: Sequence[Fitted]) -> Self:
        estimates = np.array([own.estimates for own in fits])
        return cls(
            estimates.mean(axis=0),
            np.mean([own.variances for own in fits], axis=0),
            estimates.var(axis=0, ddof=int(len(fits) > 1)),
            len(fits),
            float(np.mean([own.degrees_of_freedom for own in fits])),
        )

    @property
    def variances(self) -> Floats:
        return self.within + (1 + 1 / self.m) * self.between

    @property
    def missing_information(self) -> Floats:
        """The share of the variance that the gaps cause."""
        return np.asarray((self.variances - self.within) / np.maximum(self.variances, 1e-300))

    @property
    def degrees_of_freedom(self) -> Floats:
        """Barnard and Rubin's (1999)."""
        lost, complete = self.missing_information, self.complete_freedom
        if self.m == 1:
            return np.full(lost.shape, complete)
        observed = np.maximum((complete + 1) / (complete + 3) * complete * (1 - lost), 1)
        return np.asarray(1 / (lost**2 / (self.m - 1) + 1 / observed))

    def intervals(self, measure: str, cases: float) -> Floats:
        """Rows of estimates, standard errors, lows and highs. `cases` serves a share of 0 or 1."""
        means, errors = self.means, np.sqrt(self.variances)
        quantile = np.asarray(stdtrit(self.degrees_of_freedom, 0.975), float)
        if measure == "share":
            means = np.clip(means, 0, 1)
            is_known = errors > 1e-12
            worth = np.where(is_known, means * (1 - means) / np.maximum(errors, 1e-12) ** 2, cases)
            return np.array([means, errors, *wilson(means, np.maximum(worth, 1), quantile)])
        ends = np.array([means, means - quantile * errors, means + quantile * errors])
        if measure == "odds ratio":
            ends = np.exp(np.clip(ends, -700, 700))
        return np.array([ends[0], errors, ends[1], ends[2]])


def wilson(
    share: Floats | float, cases: Floats | float, quantile: Floats | float = 1.959964
) -> tuple[Floats, Floats]:
    """Wilson's interval, for as many independent cases as would give the share's variance."""
    slack = quantile**2 / cases
    half = np.sqrt(slack * np.maximum(share * (1 - share), 0) + slack**2 / 4)
    low, high = np.clip((share + slack / 2 + np.array([-half, half])) / (1 + slack), 0, 1)
    return low, high
