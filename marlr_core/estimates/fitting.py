"""The analyst's regression on one complete table, for several versions of its outcome at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from marlr_core.arrays import Floats
from marlr_core.estimates.target import Cases
from marlr_core.regression.variance import covariance_of_sums
from marlr_core.table.design import Design

_NEWTON_STEPS, _LONGEST_STEP, _FAR_LOG_ODDS = 40, 4.0, 10.0
# Less of the compared term than this is left beside the others only by rounding.
_COLLINEAR = 1e-10
# The usual formula for a variance gives way when the sandwich is this many standard errors larger.
_UNEQUAL_SPREAD = 3.0


@dataclass(frozen=True, eq=False)
class Fitted:
    """A number for each outcome, or NaN where the cases don't determine it."""

    estimates: Floats
    variances: Floats
    degrees_of_freedom: float


def fit(cases: Cases, outcomes: Floats, design: Design, *, logistic: bool, robust: bool) -> Fitted:
    """`outcomes` has a column for each version. A survey design's variance is always `robust`."""
    inside = cases.weights > 0
    terms, weights, outcomes = cases.terms[inside], cases.weights[inside], outcomes[inside]
    inverse, rank = _inverse(terms, weights)
    freedom = len(terms) - rank if design.is_simple else _design_freedom(design, cases.weights)
    if np.isnan(inverse[-1, -1]) or len(terms) <= rank:
        unknown = np.full(outcomes.shape[1], np.nan)
        return Fitted(unknown, unknown, np.nan)
    if logistic:
        fits = _logistic(terms, weights, outcomes)
        estimates, variances, influence = (np.array(part).T for part in zip(*fits, strict=True))
    else:
        coefficients = inverse @ (terms.T @ (weights[:, None] * outcomes))
        residuals = outcomes - terms @ coefficients
        estimates, influence = (
            coefficients[-1],
            (weights * (terms @ inverse[-1]))[:, None] * residuals,
        )
        variances = inverse[-1, -1] * (weights @ residuals**2) / (len(terms) - rank)
    if not design.is_simple:
        everyone = np.zeros((len(inside), outcomes.shape[1]))
        everyone[inside] = influence
        variances = covariance_of_sums(everyone, design).diagonal()
    elif robust and not logistic:
        # HC2, which for two groups is Welch's variance.
        leverage = weights * np.einsum("ij,ij->i", terms @ inverse, terms)
        variances = (1 / np.maximum(1 - leverage, 1e-6)) @ influence**2
    return Fitted(estimates, variances, freedom)


def pulls(cases: Cases) -> Floats:
    """How far a unit more of each case's outcome moves the linear estimate."""
    return np.asarray(cases.weights * (cases.terms @ _inverse(cases.terms, cases.weights)[0][-1]))


def has_unequal_spread(cases: Cases) -> bool:
    """Whether the cases that weigh most in the estimate clearly have the larger residuals."""
    inside = cases.weights > 0
    terms, outcome = cases.terms[inside], cases.outcome[inside]
    inverse, rank = _inverse(terms, np.ones(len(terms)))
    if np.isnan(inverse[-1, -1]) or len(terms) <= rank or terms.shape[1] == 1:
        return False
    squares, weights = (outcome - terms @ (inverse @ (outcome @ terms))) ** 2, terms @ inverse[-1]
    excess = (weights**2 - np.mean(weights**2)) @ squares
    return bool(
        excess > _UNEQUAL_SPREAD * np.std(weights**2) * squares.std() * len(terms) ** 0.5 > 0
    )


def _inverse(terms: Floats, weights: Floats) -> tuple[Floats, int]:
    """Of X'WX, with its rank. Other terms may be collinear, but if the last one is, it is NaN."""
    gram = terms.T @ (weights[:, None] * terms)
    scale = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    sizes, directions = np.linalg.eigh(gram / np.outer(scale, scale))
    kept = sizes > _COLLINEAR
    if (directions[-1, ~kept] ** 2).sum() > 1e-8:
        return np.full(gram.shape, np.nan), int(kept.sum())
    directions = directions[:, kept] / scale[:, None]
    return (directions / sizes[kept]) @ directions.T, int(kept.sum())


def _logistic(
    terms: Floats, weights: Floats, outcomes: Floats
) -> Iterator[tuple[float, float, Floats]]:
    """Each log odds ratio, its usual variance and the cases' influence. NaN if it is infinite."""
    coefficients = np.zeros(terms.shape[1])
    width = np.ptp(np.quantile(terms[:, -1], [0.1, 0.9])) or np.ptp(terms[:, -1])
    for outcome in outcomes.T:  # Each starts from the last, which is near.
        for _ in range(_NEWTON_STEPS):
            chance = expit(terms @ coefficients)
            working, scores = weights * chance * (1 - chance), weights * (outcome - chance)
            inverse = _inverse(terms, working)[0]
            step = np.nan_to_num(inverse @ (scores @ terms))
            change = terms @ step
            coefficients += step * min(1, _LONGEST_STEP / max(np.abs(change).max(), 1e-300))
            # A rare level's own coefficient may grow for ever, and does no harm.
            is_finite = abs(step[-1]) * width < 1e-4 and inverse[-1, -1] * width**2 < 1e5
            if working @ change**2 < 1e-7 and is_finite:
                yield coefficients[-1], inverse[-1, -1], scores * (terms @ inverse[-1])
                break
        else:
            yield np.nan, np.nan, np.full(len(terms), np.nan)
        if not np.abs(terms @ coefficients).max() < _FAR_LOG_ODDS:
            coefficients = np.zeros(terms.shape[1])


def _design_freedom(design: Design, weights: Floats) -> int:
    """Clusters less strata, of those that have a case in the analysis."""
    strata = design.cluster_strata[np.bincount(design.clusters, weights) > 0]
    return max(len(strata) - int(np.count_nonzero(np.bincount(strata))), 1)
