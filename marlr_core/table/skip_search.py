"""Find the columns whose values decide who was asked another."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from marlr_core.arrays import Bools, Floats
from marlr_core.errors import InputError
from marlr_core.table.kinds import FEW_LEVELS
from marlr_core.table.skips import Condition, at_levels, in_asking_order
from marlr_core.table.variable import Kind, Variable

# No answer from 60 cases shows that under 5% would answer (the rule of three). From 20 it hints.
_SURE_CASES, _FEWEST_CASES = 60, 20
# The answers that those cases would have given at the others' rate. None of 15 has p = 3e-7.
_EXPECTED_ANSWERS = 15
_MOST_EXCEPTIONS = 0.02
_SCREENED_ROWS = 20_000
_MOST_CONDITIONS = 3
_LEVELS_OF_A_FILTER = 6


class _Found(NamedTuple):
    """`skipped` cases fail the condition."""

    is_sure: bool
    skipped: float
    is_flag: bool
    condition: Condition


@dataclass
class Skips:
    """By column: its sure `rules`, the conditions that might be rules, and its `flags`.

    A flag splits the cases in two exactly as the column's gaps do, and so says nothing new.
    """

    rules: dict[str, tuple[Condition, ...]] = field(default_factory=dict)
    possible: dict[str, Condition] = field(default_factory=dict)
    flags: dict[str, tuple[Condition, ...]] = field(default_factory=dict)


def find_skips(
    columns: Sequence[Variable],
    gates: Sequence[Variable],
    counts: Floats | None,
    stated: Mapping[str, tuple[Condition, ...]],
    settled: Collection[str],
) -> Skips:
    """`stated` rules stand. A column that is `settled` gets no further rule, but its flags."""
    found = Skips(rules=dict(stated))
    for column, candidates in _screened(columns, gates, counts):
        asked = np.ones(len(column.cells), bool)
        for turn in range(_MOST_CONDITIONS):
            offers = [o for gate in candidates if (o := _rule(column, gate, asked, counts))]
            if turn == 0 and (flags := tuple(o.condition for o in offers if o.is_flag)):
                found.flags[column.name] = flags
            offers = [o for o in offers if _keeps_order(found.rules, column.name, o.condition)]
            if not offers or column.name in settled:
                break
            best = max(offers, key=lambda offer: (offer.is_sure, offer.skipped))
            if not best.is_sure:
                found.possible[column.name] = best.condition
                break
            found.rules[column.name] = (*found.rules.get(column.name, ()), best.condition)
            gate = next(gate for gate in candidates if gate.name == best.condition.column)
            asked &= best.condition.holds(gate.values)
    _drop_implied(found.rules, stated)
    return found


def _screened(
    columns: Sequence[Variable], gates: Sequence[Variable], counts: Floats | None
) -> Iterator[tuple[Variable, list[Variable]]]:
    """Each incomplete column with the gates that are worth a look, by one product a gate."""
    columns = [c for c in columns if c.kind is not Kind.EMPTY and (c.cells < 0).any()]
    if not columns:
        return
    step = -(-len(columns[0].cells) // _SCREENED_ROWS)
    cases = np.ones(len(columns[0].cells))[::step] if counts is None else counts[::step]
    answered = np.column_stack([column.cells[::step] >= 0 for column in columns]).astype(float)
    worth: list[list[Variable]] = [[] for _ in columns]
    for gate in gates:
        codes = gate.codes[::step] + 1
        spread = csr_array(
            (cases, (codes, np.arange(len(codes)))), (len(gate.levels) + 1, len(codes))
        )
        sizes, answers = gate.take(np.s_[::step]).cases(cases), (spread @ answered)[1:]
        silent = answers <= _MOST_EXCEPTIONS * sizes[:, None]
        if _by_range(gate):
            silent = np.minimum.accumulate(silent) | np.minimum.accumulate(silent[::-1])[::-1]
        for place in np.flatnonzero(sizes @ silent * step >= _FEWEST_CASES / 2):
            if columns[place] is not gate:
                worth[place].append(gate)
    yield from ((column, gates) for column, gates in zip(columns, worth, strict=True) if gates)


def _by_range(gate: Variable) -> bool:
    return gate.is_quantity and len(gate.levels) > FEW_LEVELS


def _rule(column: Variable, gate: Variable, among: Bools, counts: Floats | None) -> _Found | None:
    cases = np.where(among, 1.0 if counts is None else counts, 0.0)
    sizes, answers = gate.cases(cases), gate.cases(cases * (column.cells >= 0))
    if not answers.any():
        return None
    silent = _silent_ends(sizes, answers) if _by_range(gate) else _silent_levels(sizes, answers)
    skipped, rate = sizes[silent].sum(), answers[~silent].sum() / max(sizes[~silent].sum(), 1)
    exceptions = answers[silent].sum()
    is_split = len(sizes) == 2 or (gate.is_quantity and silent.sum() == 1 and silent[0])
    is_flag = bool(is_split and rate == 1 and not exceptions and gate.recorded.all())
    if skipped < _FEWEST_CASES or skipped * rate < _EXPECTED_ANSWERS or (exceptions and rate < 0.5):
        return None
    # Among many levels, one can go with the gaps for any reason. A real rule explains most of them.
    explained = skipped / (cases @ (column.cells < 0))
    is_filter = _by_range(gate) or len(sizes) <= _LEVELS_OF_A_FILTER
    if not is_filter and explained < 0.5:
        return None
    is_plain = explained >= (0.25 if is_filter else 0.9)
    is_sure = bool(is_plain and skipped >= _SURE_CASES and not exceptions and not is_flag)
    asked = np.flatnonzero(~silent)
    if not _by_range(gate):
        return _Found(is_sure, skipped, is_flag, at_levels(gate, asked.tolist()))
    assert gate.numbers is not None
    low = gate.numbers[asked[0]] if silent[0] else -np.inf
    high = gate.numbers[asked[-1]] if silent[-1] else np.inf
    return _Found(is_sure, skipped, is_flag, Condition(gate.name, low=low, high=high))


def _silent_levels(sizes: Floats, answers: Floats) -> Bools:
    """The levels at which nobody answered, or failing that, next to nobody."""
    rate = answers.sum() / sizes[answers > 0].sum()
    # Among many levels, some small ones are silent by chance.
    telling = sizes * rate >= _EXPECTED_ANSWERS / 2
    for silent in (answers == 0, answers <= _MOST_EXCEPTIONS * sizes):
        if (silent & telling).any():
            return np.asarray(silent & (telling | (len(sizes) <= FEW_LEVELS)) & (sizes > 0))
    return np.zeros(len(sizes), bool)


def _silent_ends(sizes: Floats, answers: Floats) -> Bools:
    """The ends at which answers stop at once. Where they fade away, people chose not to answer."""
    silent = np.zeros(len(sizes), bool)
    first, last = np.flatnonzero(answers)[[0, -1]]
    rate = answers.sum() / sizes[first : last + 1].sum()
    for end, inside in ((np.s_[:first], np.s_[first:]), (np.s_[last + 1 :], np.s_[last::-1])):
        near = np.cumsum(sizes[inside]) - sizes[inside] < _SURE_CASES / 2
        near_rate = answers[inside][near].sum() / sizes[inside][near].sum()
        silent[end] = near_rate >= 0.7 * rate and sizes[end].sum() * near_rate >= _EXPECTED_ANSWERS
    return silent


def _keeps_order(rules: Mapping[str, tuple[Condition, ...]], name: str, new: Condition) -> bool:
    try:
        in_asking_order({**rules, name: (*rules.get(name, ()), new)})
    except InputError:
        return False
    return True


def _drop_implied(rules: dict[str, tuple[Condition, ...]], stated: Collection[str]) -> None:
    """A follow-up question inherits the rule of the question that leads to it."""
    for name, rule in rules.items():
        inherited = {own for condition in rule for own in rules.get(condition.column, ())}
        if name not in stated:
            rules[name] = tuple(condition for condition in rule if condition not in inherited)
