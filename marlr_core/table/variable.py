"""One column: its distinct values, each case's place among them, and its two kinds of gap."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from marlr_core.arrays import Bools, Floats
from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.reading.cells import level_keys
from marlr_core.reading.sheet import narrow

Positions: TypeAlias = NDArray[np.signedinteger[Any]]


class Kind(StrEnum):
    CONTINUOUS = "continuous"
    ORDERED = "ordered"
    CATEGORICAL = "categorical"
    DATES = "dates or times"
    IDENTIFIER = "an identifier"
    TEXT = "free text"
    CONSTANT = "constant"
    EMPTY = "never recorded"


@dataclass(frozen=True, eq=False)
class Variable:
    """Case i holds `levels[cells[i]]`. Past the levels come the `sets`, and -1 is a gap.

    Attributes:
        numbers: Each level's value, rising, if all are numbers. A date is days since 1970.
        sets: The partly recorded cells, such as `{low|mid}`. Only the paper's statistic and the
            bounds use what they say. Elsewhere they are missing.
        skipped: The gaps that are there because the question was not asked, if any are.
    """

    name: str
    kind: Kind
    levels: "pd.Index[Any]"
    numbers: Floats | None
    cells: Positions
    sets: tuple[str, ...] = ()
    skipped: Bools | None = None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label_of, self.levels.tolist()))

    @property
    def codes(self) -> Positions:
        """Each case's level, or -1."""
        return np.where(self.cells < len(self.levels), self.cells, -1) if self.sets else self.cells

    @property
    def points(self) -> Floats:
        """Each level's number, or for words its position."""
        return np.arange(len(self.levels), dtype=float) if self.numbers is None else self.numbers

    @property
    def values(self) -> Floats:
        """Each case's point, and NaN at any gap."""
        return np.append(self.points, np.nan)[self.codes]

    @property
    def recorded(self) -> Bools:
        return self.codes >= 0

    @property
    def not_asked(self) -> Bools:
        return np.zeros(len(self.cells), bool) if self.skipped is None else self.skipped

    @property
    def missing(self) -> Bools:
        """The gaps that should hold a value."""
        return ~self.recorded & ~self.not_asked

    @property
    def is_discrete(self) -> bool:
        return self.kind in (Kind.ORDERED, Kind.CATEGORICAL)

    @property
    def is_quantity(self) -> bool:
        """Whether it has a mean, and so a shift in its own units. Yes or no has a share."""
        return self.numbers is not None and self.kind in (Kind.CONTINUOUS, Kind.ORDERED, Kind.DATES)

    @property
    def is_informative(self) -> bool:
        """Whether its values can enter a regression."""
        return self.is_discrete or self.is_quantity

    def cases(self, counts: Floats | None = None) -> Floats:
        """The number of cases at each level."""
        return np.bincount(self.codes + 1, counts, len(self.levels) + 1)[1:].astype(np.float64)

    def position(self, value: object) -> int:
        """The level that a user names, in any case or spelling of a number."""
        label = label_of(value)
        if label in self.labels:
            return self.labels.index(label)
        *keys, key = level_keys([*self.labels, label])
        if keys.count(key) != 1:
            raise InputError(
                f"{quoted([self.name])} has no level {quoted([label])}. "
                f"It has {quoted(self.labels, 12)}."
            )
        return keys.index(key)

    def span(self, first: int, last: int) -> str:
        """From one level to another, in words."""
        ends = map(label_of, self.levels[[first, last]].tolist())
        return " to ".join(dict.fromkeys(end.removesuffix(" 00:00:00") for end in ends))

    def take(self, rows: Positions | Bools | slice) -> Self:
        skipped = None if self.skipped is None else self.skipped[rows]
        return replace(self, cells=self.cells[rows], skipped=skipped)

    def with_cells(self, cells: Positions) -> Self:
        """The variable in other cases, with only the levels that those show."""
        used = np.flatnonzero(np.bincount(cells + 1, minlength=len(self.levels) + 1)[1:])
        if self.sets or len(used) == len(self.levels):
            return replace(self, cells=cells)
        return replace(
            self,
            kind=self.kind if len(used) > 1 else Kind.CONSTANT if len(used) else Kind.EMPTY,
            levels=self.levels[used],
            numbers=None if self.numbers is None else self.numbers[used],
            cells=moved(cells, used, len(self.levels)),
        )

    def to_series(self) -> "pd.Series[Any]":
        if self.numbers is not None and not self.sets:
            if self.levels.dtype.kind == "M":
                dates = self.levels.array.take(self.cells, allow_fill=True)
                return pd.Series(dates, name=self.name)
            if self.kind is not Kind.DATES:
                return pd.Series(self.values, name=self.name)
        categories = pd.Index([*self.labels, *self.sets]) if self.sets else self.levels
        ordered = self.kind is Kind.ORDERED
        return pd.Series(pd.Categorical.from_codes(self.cells, categories, ordered), name=self.name)


def label_of(value: object) -> str:
    # A missing value turns pandas' integers into floats, which must not rename the levels.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def moved(cells: Positions, order: Positions, size: int) -> Positions:
    """Positions among `size` values, as positions in `order`. One that is not there is a gap."""
    recode = np.full(size + 1, -1)
    recode[order] = np.arange(len(order))
    return narrow(recode, len(order))[cells]
