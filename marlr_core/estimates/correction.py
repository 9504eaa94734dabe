"""The shift that a claim allows, as an estimand takes it.

The imputations may see columns and clusters that the claim's test does not, so their MAR
predictions differ a little. The shift counts from the test's.
"""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from marlr_core.arrays import Floats
from marlr_core.estimates.curve import LARGEST_ODDS_RATIO
from marlr_core.estimates.prepared import Prepared
from marlr_core.mar.claim_test.result import ClaimTest
from marlr_core.mar.verdict import Verdict

# The most that skew may stretch or shrink the shift, and then its ends. Past 1.4 the first-order
# formula overshoots in the log-normal scenes of benchmarks/estimates.py.
_MOST_STRETCH = np.log([1.4, 2, 2])
_OFFSETS = np.linspace(-1, 1, 11)


class NoCorrection(Enum):
    OTHER_COLUMN = auto()
    OTHER_LEVEL = auto()
    CLAIM_FAILS = auto()
    NO_SHIFT = auto()


class Correction(NamedTuple):
    """A shift as `Prepared` takes it, with its 95% interval."""

    shift: float
    low: float
    high: float


def correction(prepared: Prepared, tested: ClaimTest) -> Correction | NoCorrection:
    target = prepared.target
    if target.estimand.outcomes != (tested.claim.column,):
        return NoCorrection.OTHER_COLUMN
    if tested.verdict is Verdict.MODEL_MISFIT:
        return NoCorrection.CLAIM_FAILS
    if not tested.shifts or not target.is_open.any():
        return NoCorrection.NO_SHIFT
    # The test's MAR prediction is of all who were asked, so a subgroup keeps its own.
    is_everyone = np.count_nonzero(target.may_take_part) == tested.n_cases
    if not target.event:
        _, *ends, start = tested.shifts[0]
        gaps = tested.n_missing / tested.n_cases
        shifts = _of_a_quantity(prepared, np.array(ends), start if is_everyone else None, gaps)
        return Correction(*shifts.tolist())
    named, others = target.event[0].levels, target.event[0].others
    for level, *ends, start in tested.shifts:
        if (level,) in (named, others):
            shifts = np.log(np.clip(ends, 1 / LARGEST_ODDS_RATIO, LARGEST_ODDS_RATIO))
            if named != (level,):
                shifts, start = -shifts[[0, 2, 1]], 1 - start
            return Correction(*(shifts + is_everyone * _log_odds_offset(prepared, start)).tolist())
    return NoCorrection.OTHER_LEVEL


def _of_a_quantity(prepared: Prepared, shifts: Floats, start: float | None, gaps: float) -> Floats:
    target, outcome = prepared.target, prepared.target.outcome
    drawn = np.array([own.values[outcome.name] for own in prepared.completions.imputations])
    weights = (target.table.design.weights * target.may_take_part)[outcome.missing]
    weights = weights * ~np.isnan(drawn).any(axis=0)
    if not weights.any():
        return shifts
    means = (drawn := np.nan_to_num(drawn)).mean(axis=0)
    mean, variance, third = (
        np.average(own, weights=weights)
        for own in (means, *(((drawn - means) ** power).mean(axis=0) for power in (2, 3)))
    )
    offset = 0 if start is None else start - mean
    return np.asarray(offset + _allowing_for_skew(shifts, gaps, variance, third))


def _log_odds_offset(prepared: Prepared, share: float) -> float:
    """The shift at which the imputations give the missing cases this share."""
    completions = prepared.completions
    weights = prepared.target.table.design.weights[completions.open]
    chances = np.mean([own.chances for own in completions.imputations], axis=0)
    log_odds = logit(np.clip(chances, 1e-6, 1 - 1e-6))
    shares = [np.average(expit(log_odds + shift), weights=weights) for shift in _OFFSETS]
    return float(np.interp(share, shares, _OFFSETS))


def _allowing_for_skew(shifts: Floats, gaps: float, variance: float, third: float) -> Floats:
    """The test takes the shift δ to be the same whatever a case's chance q of a gap.

    If the log-odds of a gap are straight in a skewed outcome, δ falls with q by δ²·κ₃/κ₂², to
    first order. The test sees the slope of q·δ, which is short of δ by q times that. Nobody knows
    whether they are straight, so the interval holds both readings.
    """
    lean = gaps * third / variance**2 if variance > 0 else 0
    with np.errstate(invalid="ignore"):  # An unbounded end times no skew.
        stretch = np.clip(np.nan_to_num(lean * shifts), -_MOST_STRETCH, _MOST_STRETCH)
    own = shifts * np.exp(stretch)
    return np.array([own[0], min(own[1], shifts[1]), max(own[2], shifts[2])])
