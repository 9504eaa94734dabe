"""The least and the most that the estimate can be, whatever some missing values are (Manski)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marlr_core.arrays import Bools, Floats
from marlr_core.estimates.fitting import pulls
from marlr_core.estimates.target import Cases, Target


class Bounds(NamedTuple):
    low: float
    high: float


def extreme_cases(target: Target, cases: Cases, free: Bools, side: int) -> Cases:
    """The `free` cases' outcomes, each at the end that moves the estimate to `side`, −1 or 1."""
    low, high = target.outcome_range
    ends = np.where(side * pulls(cases) > 0, high, low)
    return replace(cases, outcome=np.where(free & (cases.weights > 0), ends, cases.outcome))


def extreme_mean_cases(target: Target, side: int) -> Cases:
    """For a mean or share. A case that may or may not take part does so if that helps."""
    outcome = target.outcome_range[side > 0]
    weights = target.table.design.weights
    optional = np.flatnonzero(target.may_take_part & ~target.takes_part)
    optional = optional[np.argsort(-side * outcome[optional], kind="stable")]
    taken: Floats = weights * target.takes_part
    totals = np.cumsum([taken @ outcome, *(weights * outcome)[optional]])
    sizes = np.cumsum([taken.sum(), *weights[optional]])
    means = np.where(sizes > 0, side * totals / np.maximum(sizes, 1e-300), -np.inf)
    joining = optional[: np.flatnonzero(means >= means.max() - 1e-12)[-1]]
    taken[joining] = weights[joining]
    return Cases(taken, outcome, np.ones((len(taken), 1)), np.zeros(len(taken), np.int64))
