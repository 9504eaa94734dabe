"""From the pooled sums to the shift that a claim allows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from marlr_core.arrays import Floats

# Beyond these log-odds an odds ratio is 0 or infinite for any reader.
_FAR = 12.0


class Shift(NamedTuple):
    value: float
    low: float
    high: float
    error: float


def solve_shift(sums: Floats, covariance: Floats, critical: float) -> Shift:
    """The δ at which sums[0] + δ·sums[1] is zero, and those at which its t is below `critical`.

    This is Fieller's interval, which is unbounded when sums[1] can't be told from zero.
    """
    value = -sums[0] / sums[1]
    error = math.sqrt(max(np.array([1, value]) @ covariance @ [1, value], 0)) / abs(sums[1])
    (c, b), (_, a) = np.outer(sums, sums) - critical**2 * covariance
    if a <= 0:
        return Shift(value, -math.inf, math.inf, error)
    half = math.sqrt(max(b * b - a * c, 0))
    return Shift(float(value), float((-b - half) / a), float((-b + half) / a), float(error))


def as_odds_ratio(shift: Shift, predicted: Floats) -> Shift:
    """A shift of a share, as the factor on each missing case's odds that brings it about."""
    log_odds = logit(np.clip(predicted, 0.01, 0.99))
    start = expit(log_odds).mean()

    def log_ratio(change: float) -> float:
        def excess(step: float) -> float:
            return float(expit(log_odds + step).mean() - start - change)

        if excess(-_FAR) * excess(_FAR) > 0:
            return math.copysign(math.inf, change)
        return float(brentq(excess, -_FAR, _FAR))

    centre, low, high = map(log_ratio, shift[:3])
    chances = expit(log_odds + np.clip(centre, -_FAR, _FAR))
    slope = float((chances * (1 - chances)).mean())
    return Shift(math.exp(centre), math.exp(low), math.exp(high), shift.error / slope)
