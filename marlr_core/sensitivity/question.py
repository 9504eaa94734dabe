"""The probability that the analyst asks about, and where each row stands on it."""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from marlr_core.arrays import Bools, Floats, Masks
from marlr_core.errors import InputError
from marlr_core.table.observations import Observations, full_masks

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Question:
    """P(event | given). Pairs of (column, level) join by "or" in a column and "and" across columns.

    The conclusion at stake is on which side of `threshold` the probability lies. `odds_ratio` is a
    departure from MAR to try: it multiplies the odds of the event in cases that leave it open.
    """

    event: Pairs
    given: Pairs = ()
    threshold: float = 0.5
    odds_ratio: float = 1.0

    def __post_init__(self) -> None:
        if not self.event:
            raise InputError("Choose at least one level whose probability you want.")
        if not 0 <= self.threshold <= 1:
            raise InputError(f"The threshold must lie between 0 and 1, not {self.threshold}.")
        if not (isfinite(self.odds_ratio) and self.odds_ratio > 0):
            raise InputError(f"The odds ratio must be above 0, not {self.odds_ratio}.")

    @property
    def text(self) -> str:
        event = _in_words(self.event)
        return f"{event}, among cases with {_in_words(self.given)}" if self.given else event


@dataclass(frozen=True, eq=False)
class Target:
    """A question as two sets of states, a mask per variable. `both` is the event within `given`."""

    both: Masks
    given: Masks
    columns: tuple[int, ...]

    def bounding_counts(self, observations: Observations) -> tuple[Floats, Floats]:
        """The cases (for, against) the event in the least and in the most favourable completion."""
        masks, counts = observations.masks, observations.counts
        must_be_for, can_be_for = within(masks, self.both), meets(masks, self.both)
        can_be_against = meets(masks, self.given) & ~within(masks & self.given, self.both)
        must_be_against = within(masks, self.given) & ~can_be_for
        least = [counts @ must_be_for, counts @ can_be_against]
        most = [counts @ can_be_for, counts @ must_be_against]
        return np.array(least), np.array(most)

    def complete_counts(self, observations: Observations) -> Floats:
        """The cases (for, against) the event among those that record all of its columns."""
        counts = observations.counts * ~observations.coarse[:, self.columns].any(axis=1)
        inside = within(observations.masks, self.both)
        given = within(observations.masks, self.given)
        return np.array([counts @ inside, counts @ (given & ~inside)])

    def open_rows(self, masks: Masks) -> Bools:
        """The rows whose part in the answer depends on their missing values."""
        against = within(masks, self.given) & ~meets(masks, self.both)
        return meets(masks, self.given) & ~within(masks, self.both) & ~against


def within(masks: Masks, box: Masks) -> Bools:
    return np.asarray(((masks & ~box) == 0).all(axis=1))


def meets(masks: Masks, box: Masks) -> Bools:
    return np.asarray((masks & box).all(axis=1))


def target_of(question: Question, observations: Observations) -> Target:
    given = _box(question.given, observations)
    both = _box(question.event, observations) & given
    asked = {column for column, _ in (*question.event, *question.given)}
    columns = tuple(index for index, name in enumerate(observations.names) if name in asked)
    return Target(both, given, columns)


def default_question(observations: Observations) -> Question:
    """The commonest level of the column that is missing most, of those that are ever recorded."""
    incomplete = np.array([observations.counts @ column for column in observations.coarse.T])
    column = int(np.argmax(np.where(observations.coarse.all(axis=0), -1, incomplete)))
    levels, cells = observations.levels[column], observations.masks[:, column]
    cases = [observations.counts @ (cells == 1 << level) for level in range(len(levels))]
    return Question(((observations.names[column], levels[int(np.argmax(cases))]),))


def _box(pairs: Pairs, observations: Observations) -> Masks:
    box = np.zeros(len(observations.names), dtype=np.uint64)
    for column, level in pairs:
        if column not in observations.names:
            raise InputError(f"The question names {column!r}, which is not a column in the test.")
        index = observations.names.index(column)
        levels = observations.levels[index]
        if level not in levels:
            raise InputError(f"{column!r} has no level {level!r}. It has: {', '.join(levels)}.")
        box[index] |= np.uint64(1 << levels.index(level))
    return np.where(box == 0, full_masks(observations.cardinalities), box)


def _in_words(pairs: Pairs) -> str:
    levels: dict[str, list[str]] = {}
    for column, level in dict.fromkeys(pairs):
        levels.setdefault(column, []).append(level)
    return " and ".join(f"{column} = {' or '.join(own)}" for column, own in levels.items())
