"""The sums that a claim sets to zero, in one table with no gaps but those of the claim's column.

Y is that column, X what it is unrelated to, Z the given columns and W all others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from marlr_core.arrays import Bools, Floats, Ints
from marlr_core.regression.basis import Basis
from marlr_core.regression.instrument import Instrument
from marlr_core.regression.ridge import fit_linear, fit_logistic
from marlr_core.regression.variance import covariance_of_sums
from marlr_core.table.design import Design
from marlr_core.table.variable import Variable

# One answer stands in for at most so many times the cases that X and Z alone would give it.
_MOST_STRETCH = 20
# A direction of X is "beyond the gaps" if this much of its variance is left beside them.
_LEAST_LEFT = 0.3


class Sums(NamedTuple):
    values: Floats
    covariance: Floats


class Moments(NamedTuple):
    """
    Attributes:
        shift: Σ p·a·e for each of Y's outcomes, then Σ p·a·d.
        unexplained: Y's dependence on X beyond what a shift shows as, then all of it.
        groups: For the picture, the weighted means by group of each outcome's residual.
        predicted: MAR's prediction of each outcome, in the missing cases.
        predicted_means: Its weighted mean over them.
        leverage: Their p·a, which is how much each weighs in the test.
        unmatched: The share of cases that hardly anybody who answered is like.
    """

    shift: Sums
    unexplained: tuple[Sums, Sums]
    groups: Sums
    overall: Floats
    predicted: Floats
    predicted_means: Floats
    leverage: Floats
    unmatched: float


@dataclass(frozen=True, eq=False)
class Layout:
    """What all imputations share. `outcomes` has a column for Y, or one for each of its levels.

    `lesser` has further terms of W, and `groups` are the picture's.
    A case that takes no part has a weight of 0.
    """

    column: Variable
    outcomes: Floats
    unrelated: Sequence[Variable]
    given: Sequence[Variable]
    others: Sequence[Variable]
    lesser: Floats
    groups: Ints
    weights: Floats
    design: Design

    @cached_property
    def variables(self) -> list[Variable]:
        return [*self.given, *self.unrelated, *self.others]

    @cached_property
    def basis(self) -> Basis:
        return Basis.of(self.variables, int(self.column.recorded.sum()))

    def moments(self, completed: Mapping[str, Floats]) -> Moments:
        """`completed` overrules the variables' own values. NaN there means not asked."""
        basis, recorded, n_given = self.basis, self.column.recorded, len(self.given)
        values = [completed.get(v.name, v.values) for v in self.variables]
        matrix = basis.matrix(values, len(recorded))
        inner = basis.among(range(n_given + len(self.unrelated)))
        given = basis.among(range(n_given))
        unrelated = values[n_given : n_given + len(self.unrelated)]
        asked = ~np.isnan(completed.get(self.column.name, 0)) & ~np.isnan(unrelated).all(axis=0)
        weights = self.weights * asked

        own = np.searchsorted(inner, given)
        x = Instrument.of(matrix[:, inner], basis.groups[inner], own, recorded, weights)
        filled, predicted, unmatched = self._under_mar(matrix, recorded, weights, x.chance)
        z, penalties = matrix[:, given], basis.groups[given]
        residuals = filled - np.column_stack(
            [fit_linear(z, column, penalties, x.weights).left_out for column in filled.T]
        )
        terms = (x.weights * x.direction)[:, None] * np.column_stack([residuals, x.gaps])
        shift = self._sums(terms)
        delta = -shift.values[:-1] / shift.values[-1] if shift.values[-1] > 0 else 0
        first, second = basis.owners.T
        is_x = (first == second) & (first >= n_given) & (first < n_given + len(self.unrelated))
        beyond, every = _directions(matrix[:, is_x], z, x)
        members = (self.groups[:, None] == np.arange(self.groups.max() + 1)) * x.weights[:, None]
        members /= np.maximum(members.sum(axis=0), 1e-300)
        return Moments(
            shift,
            (
                self._products(beyond, residuals + delta * x.gaps[:, None]),
                self._products(every, residuals),
            ),
            self._products(members, residuals),
            np.average(filled, axis=0, weights=x.weights),
            predicted[~recorded & (weights > 0)],
            (weights * ~recorded) @ predicted / max(float(weights @ ~recorded), 1e-300),
            (x.weights * x.direction)[~recorded & (weights > 0)],
            unmatched,
        )

    def _under_mar(
        self, matrix: Floats, recorded: Bools, weights: Floats, chance: Floats
    ) -> tuple[Floats, Floats, float]:
        """Y completed doubly robustly, its prediction, and the share of cases without a match."""
        groups = self.basis.groups
        if self.lesser.size:  # With one penalty, so that many small effects add up.
            matrix = np.hstack([matrix, self.lesser])
            groups = np.append(groups, [groups.max() + 1] * self.lesser.shape[1])
        answers = chance
        if self.others:
            answers = expit(fit_logistic(matrix, recorded.astype(float), groups, weights).left_out)
        stretch = chance / answers
        predicted = np.column_stack(
            [
                fit_linear(matrix, outcome, groups, weights * recorded).left_out
                for outcome in self.outcomes.T
            ]
        )
        weight = np.minimum(stretch, _MOST_STRETCH) / chance
        correction = np.where(recorded[:, None], self.outcomes - predicted, 0) * weight[:, None]
        unmatched = np.average(stretch > _MOST_STRETCH, weights=weights * chance)
        return predicted + correction, predicted, float(unmatched)

    def _products(self, directions: Floats, residuals: Floats) -> Sums:
        return self._sums(np.hstack([directions * column[:, None] for column in residuals.T]))

    def _sums(self, terms: Floats) -> Sums:
        return Sums(terms.sum(axis=0), covariance_of_sums(terms, self.design))


def _directions(columns: Floats, given: Floats, x: Instrument) -> tuple[Floats, Floats]:
    """X's terms apart from Z and from any curve in the chance of a gap, then apart from Z alone.

    A shift need not be the same at every chance, so a whole curve is put down to it.
    """
    root = np.sqrt(x.weights)[:, None]
    every = _apart(root * columns, root * given, least=1e-3)
    # Left-out values carry each case's weight, which what is left of X would then pick up.
    chance, direction = x.smooth
    curve = [direction, direction * chance, direction**2]
    beyond = _apart(every, root * np.column_stack([given, *curve]), least=_LEAST_LEFT)
    return root * beyond, root * every


def _apart(columns: Floats, others: Floats, least: float) -> Floats:
    """Orthonormal directions among `columns` that keep `least` of the largest one's variance."""
    gram = others.T @ others
    left = columns - others @ np.linalg.lstsq(gram, others.T @ columns, rcond=1e-10)[0]
    sizes, directions = np.linalg.eigh(left.T @ left)
    kept = sizes > least * np.einsum("ij,ij->j", columns, columns).max(initial=0)
    return np.asarray(left @ (directions[:, kept] / np.sqrt(sizes[kept])))
