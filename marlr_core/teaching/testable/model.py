"""The likelihood ratio for two coins that are assumed independent, small enough to follow by hand.

Tables are laid out as in `two_coins`: rows A = t, f and columns B = t, f, hidden. A completion
gives, for each row, how many of its hidden cases count as B = t. `chance` is P(B = t).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from scipy.special import rel_entr, xlogy

from marlr_core.arrays import Floats
from marlr_core.teaching.two_coins import model as two_coins

Completer: TypeAlias = Callable[[Floats, float], Floats]

CASES = 1000
HIDDEN_CASES = 450
COMPLETE_WITH_A = 50
# AI&M at least halves its distance to the optimum in each round when coin A is fair.
ROUNDS_TO_CONVERGE = 60


def example_table(seen_false: int = 0) -> Floats:
    """The example of Jaeger (JMLR 23, 2022), with `seen_false` of its (t, t) cases made (t, f)."""
    return np.array(
        [[COMPLETE_WITH_A - seen_false, seen_false, HIDDEN_CASES], [100, 400, 0]], float
    )


def mcar_table(agreement: float, hidden: float) -> Floats:
    """The expected table of two fair coins that agree this often, with MCAR holes in B."""
    joint = np.array([[agreement, 1 - agreement], [1 - agreement, agreement]]) * CASES / 2
    return two_coins.observe(joint, np.array(1 - hidden))


@dataclass(frozen=True)
class Story:
    """One account of what lies behind a table: its cases by [A, B], seen and hidden."""

    seen: Floats
    hidden: Floats

    @property
    def cases(self) -> Floats:
        return self.seen + self.hidden

    @property
    def hiding(self) -> Floats:
        """The chance that B is hidden in each state. A state that never occurs takes its row's."""
        by_row = self.hidden.sum(axis=1, keepdims=True) / self.cases.sum(axis=1, keepdims=True)
        hiding: Floats = by_row.repeat(2, axis=1)
        np.divide(self.hidden, self.cases, out=hiding, where=self.cases > 0)
        return hiding

    @property
    def is_mar(self) -> bool:
        return bool(np.allclose(self.hiding[:, 0], self.hiding[:, 1]))

    @property
    def chance(self) -> float:
        return float(self.cases[:, 0].sum() / self.cases.sum())

    @property
    def chance_given_a(self) -> Floats:
        return np.asarray(self.cases[:, 0] / self.cases.sum(axis=1))

    @property
    def is_independent(self) -> bool:
        return bool(np.isclose(*self.chance_given_a))

    def if_independent(self) -> Floats:
        """The cases that independent coins with the same margins would give."""
        return np.outer(self.cases.sum(axis=1), [self.chance, 1 - self.chance])


def complete(table: Floats, completion: Floats) -> Story:
    return Story(table[:, :2], np.column_stack([completion, table[:, 2] - completion]))


def mar_story(table: Floats) -> Story:
    """Under MAR, the hidden cases of a row split as its seen cases do."""
    return complete(table, table[:, 2] * table[:, 0] / table[:, :2].sum(axis=1))


def em_completion(table: Floats, chance: float) -> Floats:
    """The E step: the hidden cases split as the model expects."""
    return table[:, 2] * chance


def aim_completion(table: Floats, chance: float) -> Floats:
    """The AI step: the hidden cases top each row up to as near the model as they can."""
    return np.asarray(np.clip(table.sum(axis=1) * chance - table[:, 0], 0, table[:, 2]))


def iterate(table: Floats, completer: Completer, start: float, rounds: int) -> list[Story]:
    """The completed table of each round. Its `chance` is that round's M step."""
    stories: list[Story] = []
    for _ in range(rounds):
        stories.append(complete(table, completer(table, stories[-1].chance if stories else start)))
    return stories


def face_value(table: Floats, chance: float) -> float:
    """LL_FV per case, with P(A = t) at its best value."""
    rows = table.sum(axis=1)
    second = two_coins.face_value(table, chance)
    return float((xlogy(rows, rows / rows.sum()).sum() + second) / rows.sum())


def car_factor(table: Floats) -> float:
    """Lf per case: the best MAR mechanism hides B in each row as often as the table does."""
    reports = np.column_stack([table[:, :2].sum(axis=1), table[:, 2]])
    return float(xlogy(reports, reports / table.sum(axis=1, keepdims=True)).sum() / table.sum())


def saturated(table: Floats, chance: float) -> float:
    """LL_sat per case: the table's own log-likelihood, less the best completion's distance."""
    cases = complete(table, aim_completion(table, chance)).cases
    distance = rel_entr(np.maximum(cases, 0), np.outer(table.sum(axis=1), [chance, 1 - chance]))
    return float((xlogy(table, table / table.sum()).sum() - distance.sum()) / table.sum())


@dataclass(frozen=True)
class Ratio:
    """The three terms per case, and the P(B = t) at which each fit peaks."""

    lf: float
    ll_fv: float
    ll_sat: float
    em_chance: float
    aim_chance: float

    @property
    def lr(self) -> float:
        return self.lf + self.ll_fv - self.ll_sat

    def decimals_to_add_up(self, shown: int) -> int:
        """The fewest decimals of the terms whose sum gives LR to `shown` decimals."""
        for decimals in range(shown, 12):
            total = sum(round(term, decimals) for term in (self.lf, self.ll_fv, -self.ll_sat))
            if abs(total - round(self.lr, shown)) < 0.499 * 10**-shown:
                break
        return decimals


def ratio(table: Floats) -> Ratio:
    seen = table[:, :2].sum()
    # With B never seen, every chance fits equally well.
    em = float(table[:, 0].sum() / seen) if seen else 0.5
    aim = iterate(table, aim_completion, em, ROUNDS_TO_CONVERGE)[-1].chance
    return Ratio(car_factor(table), face_value(table, em), saturated(table, aim), em, aim)


@lru_cache(maxsize=1000)
def mcar_ratio(agreement: float, hidden: float) -> float:
    return ratio(mcar_table(agreement, hidden)).lr
