"""The estimate as a function of the shift, and the shift at which the conclusion tips."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator, make_interp_spline
from scipy.optimize import brentq

from marlr_core.arrays import Bools, Floats
from marlr_core.estimates.pooling import COLUMNS, Pooled
from marlr_core.estimates.prepared import Prepared

LARGEST_ODDS_RATIO = 1000.0
# A tipping point is sought up to this many standard deviations of the outcome.
_FARTHEST, _FARTHEST_FOR_A_CUT = 50, 6
_KNOTS, _GRID_KNOTS = 21, 9


def outcome_sd(prepared: Prepared) -> float:
    """Of the recorded values in the analysis, or of the whole column if those don't vary."""
    target = prepared.target
    values, weights = target.outcome.values, target.table.design.weights
    for rows in (target.may_take_part & target.outcome.recorded, target.outcome.recorded):
        if rows.any() and np.ptp(values[rows]) > 0:
            own = weights[rows] if weights[rows].all() else None
            return float(np.sqrt(np.cov(values[rows], aweights=own)))
    return 1.0


def farthest_shift(prepared: Prepared) -> float:
    estimand = prepared.target.estimand
    if estimand.event:
        return float(np.log(LARGEST_ODDS_RATIO))
    return outcome_sd(prepared) * (_FARTHEST_FOR_A_CUT if estimand.is_share else _FARTHEST)


def along(prepared: Prepared, moved: Bools, shifts: Floats) -> Pooled:
    """With the `moved` groups at each of `shifts`, and the others at MAR."""
    knots = _knots(prepared, _KNOTS)
    if (key := moved.tobytes()) not in prepared.kept:
        prepared.kept[key] = prepared.at(np.outer(knots, moved))
    return _mapped(prepared.kept[key], lambda values: _between(knots, values, shifts))


def across(prepared: Prepared, shifts: Floats) -> Pooled:
    """At each pair of shifts in the two groups, flattened with the second's changing fastest."""
    knots = _knots(prepared, _GRID_KNOTS)
    if "grid" not in prepared.kept:
        prepared.kept["grid"] = prepared.at(np.array([(a, b, 0) for a in knots for b in knots]))

    def on_the_grid(values: Floats) -> Floats:
        rows = _between(knots, values.reshape(len(knots), -1), shifts)
        return _between(knots, rows.T, shifts).T.ravel()

    return _mapped(prepared.kept["grid"], on_the_grid)


def nearest_root(prepared: Prepared, moved: Bools, column: str, value: float) -> float | None:
    """The smallest shift at which the estimate, its low or its high passes `value`."""

    def at(shifts: Floats) -> Floats:
        numbers = prepared.intervals(along(prepared, moved, shifts))
        return np.asarray(numbers[COLUMNS.index(column)] - value)

    reach = farthest_shift(prepared) * np.append(0, np.geomspace(1e-4, 1, 400))
    roots = []
    for shifts in (reach, -reach):
        signs = at(shifts) > 0
        if (signs != signs[0]).any():
            past = int(np.argmax(signs != signs[0]))
            ends = shifts[past - 1], shifts[past]
            roots.append(brentq(lambda s: at(np.array([s]))[0], *ends, xtol=1e-9 * reach[-1]))
    return float(min(roots, key=abs)) if roots else None


def _knots(prepared: Prepared, number: int) -> Floats:
    """A quantity's estimate is straight in the shift, and its variances are parabolas."""
    if not prepared.target.estimand.is_share:
        return np.linspace(-outcome_sd(prepared), outcome_sd(prepared), 3)
    return np.asarray(farthest_shift(prepared) * np.sinh(np.linspace(-2, 2, number)) / np.sinh(2))


def _between(knots: Floats, values: Floats, shifts: Floats) -> Floats:
    if len(knots) == 3:
        return np.asarray(make_interp_spline(knots, values, k=2, check_finite=False)(shifts))
    # An odds ratio can be infinite at a far shift, where the nearest finite one stands in.
    known = np.isfinite(values).reshape(len(knots), -1).all(axis=1)
    if known.sum() < 2:
        return np.full((len(shifts), *values.shape[1:]), np.nan)
    inside = np.clip(shifts, *knots[known][[0, -1]])
    return np.asarray(PchipInterpolator(knots[known], values[known])(inside))


def _mapped(pooled: Pooled, function: Callable[[Floats], Floats]) -> Pooled:
    within, between = (np.maximum(function(own), 0) for own in (pooled.within, pooled.between))
    return replace(pooled, means=function(pooled.means), within=within, between=between)
