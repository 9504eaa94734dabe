"""Linear and logistic ridge regression, with a penalty for each group of columns.

The penalties maximise the marginal likelihood, by the updates of Wood and Fasiolo (2017). So a
curve or a product that the data don't ask for fades out, and no random folds are needed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit

from marlr_core.arrays import Floats, Ints
from marlr_core.regression.basis import FREE

_ROUNDS = 6
_NEWTON_STEPS = 12
# A penalty is worth so many rows. The least keeps collinear columns apart, and log-odds finite.
_LEAST_LINEAR, _LEAST_LOGISTIC, _FIRST_PENALTY = 1e-4, 0.05, 3.0


@dataclass(frozen=True, eq=False)
class Fit:
    """`inverse` is (X'WX + penalties)⁻¹, so `variance` times it is the coefficients' covariance.

    A logistic fit has a `variance` of 1. `weights` are W, and `scores` are W times the residuals.
    """

    coefficients: Floats
    inverse: Floats
    penalties: Floats
    variance: float
    matrix: Floats
    weights: Floats
    scores: Floats

    @cached_property
    def fitted(self) -> Floats:
        return self.matrix @ self.coefficients

    @cached_property
    def left_out(self) -> Floats:
        """Each row's linear predictor from the fit to all other rows."""
        spread = np.einsum("ij,ij->i", self.matrix @ self.inverse, self.matrix)
        return np.asarray(
            self.fitted - spread * self.scores / np.maximum(1 - spread * self.weights, 0.02)
        )


def fit_linear(matrix: Floats, outcome: Floats, groups: Ints, weights: Floats) -> Fit:
    """A row of weight 0 is only predicted, and its outcome may be NaN."""
    weights = weights / weights[weights > 0].mean()
    rows = int(np.count_nonzero(weights))
    centre = float(weights @ np.nan_to_num(outcome) / rows)
    outcome = np.where(weights > 0, outcome - centre, 0)
    gram, moment, total = _gram(matrix, weights), (weights * outcome) @ matrix, weights @ outcome**2
    penalties = np.where(groups == FREE, _LEAST_LINEAR, _FIRST_PENALTY)
    for turn in range(_ROUNDS):
        inverse = _inverse(gram, penalties)
        coefficients = inverse @ moment
        used = len(groups) - float(penalties @ inverse.diagonal())
        left = total - coefficients @ (2 * moment - gram @ coefficients)
        variance = max(left, 1e-12 * total, 1e-300) / max(rows - used, 1)
        if turn < _ROUNDS - 1:
            penalties = _updated(
                penalties, groups, inverse, coefficients**2 / variance, _LEAST_LINEAR
            )
    scores = weights * (outcome - matrix @ coefficients)
    coefficients[0] += centre
    return Fit(coefficients, inverse, penalties, variance, matrix, weights, scores)


def fit_logistic(matrix: Floats, outcome: Floats, groups: Ints, weights: Floats) -> Fit:
    """The same for an outcome of 0 or 1. The predictions are log-odds."""
    weights = weights / weights[weights > 0].mean()
    outcome = np.where(weights > 0, outcome, 0)
    coefficients = np.zeros(len(groups))
    coefficients[0] = logit((weights @ outcome + 0.5) / (weights.sum() + 1))
    penalties = np.where(groups == FREE, _LEAST_LOGISTIC, _FIRST_PENALTY)
    predictor = matrix @ coefficients
    for _ in range(_NEWTON_STEPS):
        chance = expit(predictor)
        working = weights * chance * (1 - chance)
        gram = _gram(matrix, working)
        target = gram @ coefficients + (weights * (outcome - chance)) @ matrix
        for _ in range(2):
            inverse = _inverse(gram, penalties)
            penalties = _updated(
                penalties, groups, inverse, (inverse @ target) ** 2, _LEAST_LOGISTIC
            )
        inverse = _inverse(gram, penalties)
        step = inverse @ target - coefficients
        change = matrix @ step
        # A full Newton step can overshoot where the chances are extreme.
        size = np.sqrt(weights @ change**2 / weights.sum())
        share = min(1.0, 2 / max(size, 1e-9))
        while share * np.abs(change).max() > 1:
            slope = (weights * (outcome - expit(predictor + share * change))) @ change
            # Past the top of the likelihood, it may fall only half as steeply as it first rose.
            rise = working @ change**2 + penalties @ step**2
            if slope - (penalties * (coefficients + share * step)) @ step > -rise / 2:
                break
            share /= 2
        coefficients, predictor = coefficients + share * step, predictor + share * change
        if working @ change**2 < 0.25:
            break
    scores = weights * (outcome - expit(predictor))
    return Fit(coefficients, inverse, penalties, 1.0, matrix, working, scores)


def _gram(matrix: Floats, weights: Floats) -> Floats:
    scaled = matrix * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def _inverse(gram: Floats, penalties: Floats) -> Floats:
    factor = cho_factor(gram + np.diag(penalties + 1e-12 * gram.diagonal()), check_finite=False)
    return np.asarray(cho_solve(factor, np.eye(len(gram)), check_finite=False))


def _updated(
    penalties: Floats, groups: Ints, inverse: Floats, squares: Floats, least: float
) -> Floats:
    used = np.bincount(groups, 1 - penalties * inverse.diagonal())
    new = np.clip(used / (np.bincount(groups, squares) + 1e-12), least, 1e7)
    return np.where(groups == FREE, penalties, new[groups])
