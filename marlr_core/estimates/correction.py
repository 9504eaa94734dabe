"""The shift that a claim allows, as an estimand takes it."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from marlr_core.estimates.curve import LARGEST_ODDS_RATIO
from marlr_core.estimates.prepared import Prepared
from marlr_core.mar.claim_test.result import ClaimTest
from marlr_core.mar.verdict import Verdict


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
    if tested.shift is None or tested.shift_interval is None:
        return NoCorrection.NO_SHIFT
    shifts = np.array([tested.shift, *tested.shift_interval])
    if target.event:
        named, others = target.event[0].levels, target.event[0].others
        if (tested.level,) not in (named, others):
            return NoCorrection.OTHER_LEVEL
        shifts = np.log(np.clip(shifts, 1 / LARGEST_ODDS_RATIO, LARGEST_ODDS_RATIO))
        shifts = shifts if named == (tested.level,) else -shifts[[0, 2, 1]]
    shifts[1:] = shifts[0] + (shifts[1:] - shifts[0]) * ndtri(0.975) / ndtri(1 - tested.alpha / 2)
    return Correction(*shifts.tolist())
