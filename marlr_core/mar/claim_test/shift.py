"""From the pooled sums to the shift that a claim allows."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from marlr_core.arrays import Floats

# Beyond these log-odds an odds ratio is 0 or infinite for any reader.
_LOG_RATIOS = np.linspace(-8, 8, 161)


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


def as_odds_ratio(shift: Shift, predicted: Floats, leverage: Floats) -> Shift:
    """A shift of a share, as the factor on each missing case's odds that has the same effect.

    One factor moves each case's chance by another amount, and the test weighs them by `leverage`.
    """
    chances = np.clip(predicted, 0.01, 0.99)
    log_odds = logit(chances)
    effects = np.array([leverage @ (expit(log_odds + step) - chances) for step in _LOG_RATIOS])
    effects /= leverage.sum()
    middle = len(effects) // 2
    effects[middle:] = np.maximum.accumulate(effects[middle:])
    effects[middle::-1] = np.minimum.accumulate(effects[middle::-1])
    centre, low, high = np.interp(shift[:3], effects, _LOG_RATIOS, -np.inf, np.inf)
    slope = np.interp(centre, _LOG_RATIOS, np.gradient(effects, _LOG_RATIOS))
    error = float(shift.error / slope) if slope > 0 else math.inf
    return Shift(math.exp(centre), math.exp(low), math.exp(high), error)
