"""Cases like whom nobody answered. MAR says nothing about their outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from marlr_core.arrays import Bools, Ints
from marlr_core.estimates.target import Target
from marlr_core.table.kinds import FEW_LEVELS
from marlr_core.table.skips import Condition, at_levels
from marlr_core.table.variable import Variable

# A group without an answer counts if chance would hardly ever leave it so, and if it is not tiny.
_CHANCE = 0.001
_LEAST_SHARE, _LEAST_SHARE_OF_A_QUANTITY = 0.02, 0.05
# Answers may thin out towards an end, as in any trial that the sickest leave. That counts if they
# stop abruptly, or once this share of the cases lies beyond the last.
_LONG_TAIL, _CHANCE_OF_A_TAIL = 0.25, 1e-6
_COLUMNS_IN_PAIRS = 6


@dataclass(frozen=True, eq=False)
class Unanswered:
    """No case that meets all `conditions` has `column` recorded. With none, no case at all has."""

    column: str
    conditions: tuple[Condition, ...]
    cases: Bools


def find_unanswered(target: Target, auxiliaries: Sequence[str]) -> list[Unanswered]:
    found: list[Unanswered] = []
    covered = np.zeros(target.table.n_cases, bool)
    for name in target.estimand.outcomes:
        outcome = target.table[name]
        if not (outcome.missing & target.is_open).any():
            continue
        rows = np.flatnonzero(target.may_take_part)
        related = {*target.predictors, *target.table.predictors(name)} - {name}
        names = [other for other in (*target.estimand.columns, *auxiliaries) if other in related]
        for conditions in _silent_groups(target, outcome.cells[rows] >= 0, names, rows):
            cases = target.is_open & (outcome.cells < 0)
            for condition in conditions:
                cases &= condition.holds(target.table[condition.column].values)
            if (cases & ~covered).any():
                found.append(Unanswered(name, conditions, cases))
                covered |= cases
    return found


def _silent_groups(
    target: Target, answered: Bools, names: Sequence[str], rows: Ints
) -> Iterator[tuple[Condition, ...]]:
    if not answered.any():
        yield ()
        return
    variables = [target.table[name].take(rows) for name in names]
    discrete = [v for v in variables if not v.is_quantity or len(v.levels) <= FEW_LEVELS]
    for variable in variables:
        cases = variable.cases()
        silent = (cases > 0) & (variable.cases(answered.astype(float)) == 0)
        if variable.name == target.estimand.by:
            for level in map(variable.position, target.estimand.contrast or ()):
                if silent[level]:
                    yield (at_levels(variable, [level]),)
        if variable in discrete:
            least = _LEAST_SHARE_OF_A_QUANTITY if variable.is_quantity else _LEAST_SHARE
            silent &= cases >= least * len(rows)
            silent &= (1 - answered.mean()) ** cases * len(cases) < _CHANCE
            if silent.any():
                yield (at_levels(variable, np.flatnonzero(silent).tolist()),)
        if variable.is_quantity:
            yield from ((tail,) for tail in _silent_tails(variable, answered))
    few = [variable for variable in discrete if len(variable.levels) <= FEW_LEVELS]
    for first, second in combinations(few[:_COLUMNS_IN_PAIRS], 2):
        yield from _silent_cells(first, second, answered)


def _silent_tails(variable: Variable, answered: Bools) -> Iterator[Condition]:
    values, answered = variable.values[variable.recorded], answered[variable.recorded]
    if not answered.any():
        return
    for side in (1, -1):
        own = side * values
        beyond = own > own[answered].max()
        size = int(np.count_nonzero(beyond))
        if size < _LEAST_SHARE_OF_A_QUANTITY * len(variable.cells):
            continue
        nearest = answered[np.argsort(-own, kind="stable")[size : 3 * size]]
        usual = answered if size >= _LONG_TAIL * len(variable.cells) else nearest
        if (1 - usual.sum() / (len(usual) + 1)) ** size < _CHANCE_OF_A_TAIL:
            edge = side * float(own[beyond].min())
            yield (
                Condition(variable.name, low=edge)
                if side > 0
                else Condition(variable.name, high=edge)
            )


def _silent_cells(
    first: Variable, second: Variable, answered: Bools
) -> Iterator[tuple[Condition, Condition]]:
    both, shape = first.recorded & second.recorded, (len(first.levels), len(second.levels))
    cells = np.ravel_multi_index((first.codes[both], second.codes[both]), shape)
    cases, gaps = (
        np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
        for weights in (None, ~answered[both])
    )
    rates = [
        gaps.sum(a, keepdims=True) / np.maximum(cases.sum(a, keepdims=True), 1) for a in (0, 1)
    ]
    silent = (gaps == cases) & (cases >= _LEAST_SHARE_OF_A_QUANTITY * len(answered))
    silent &= np.maximum(*rates) ** cases * cases.size < _CHANCE
    for a, b in np.argwhere(silent).tolist():
        yield at_levels(first, [a]), at_levels(second, [b])
