"""What a column holds, judged from its name and values."""

import re
from enum import StrEnum

import numpy as np
import pyarrow.compute as pc

from marlr_core.arrays import Floats
from marlr_core.reading.cells import Column, members
from marlr_core.reading.numbers import parse_numbers, share_of_dates, shows_decimal_comma
from marlr_core.reading.suspects import sentinels
from marlr_core.table.observations import MAX_LEVELS

_FEW_LEVELS = 12
_FEWEST_IDS = 10
_CASES_PER_CODE = 10
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|rownames|index|serial)($|[\W_])|(case|resp|subject|user|patient)id$)"
    r"|[a-z](Id|ID)$"
)
_UNIT = r"^[$€£¥] ?| ?[$€£¥%]$"


class Kind(StrEnum):
    CATEGORIES = "categories"
    CONTINUOUS = "continuous"
    IDENTIFIER = "an identifier"
    TEXT = "free text"
    DATES = "dates or times"
    CONSTANT = "constant"
    EMPTY = "never recorded"


def kind_of(column: Column, weights: Floats | None = None) -> Kind:
    size = count_levels(column)
    if size <= 1:
        return Kind.CONSTANT if size else Kind.EMPTY
    if share_of_dates(column.levels[:1000]) > 0.8:
        return Kind.DATES
    recorded = float(column.cases(weights).sum())
    values = amounts(column)
    numbers = values[~np.isnan(values)]
    if len(numbers) > size / 2 and size - len(numbers) <= _FEW_LEVELS:
        return _kind_of_numbers(column, numbers, recorded)
    if size >= _FEWEST_IDS and size > 0.9 * recorded:
        has_words = pc.any(pc.match_substring(column.levels[:1000], " ")).as_py()
        return Kind.TEXT if has_words else Kind.IDENTIFIER
    return Kind.TEXT if size > MAX_LEVELS else Kind.CATEGORIES


def count_levels(column: Column) -> int:
    """A set is no level of its own, but its members are."""
    if not column.is_set.any():
        return len(column.levels)
    return len({member for level in column.levels.to_pylist() for member in members(level)})


def amounts(column: Column) -> Floats:
    """Each level's value or NaN, with sums of money and percentages read as numbers."""
    if not pc.any(pc.match_substring_regex(column.levels[:1000], _UNIT)).as_py():
        return column.numbers
    bare = pc.replace_substring_regex(column.levels, _UNIT, "")
    return parse_numbers(bare, decimal_comma=bool(shows_decimal_comma([bare])))


def _numbers_the_rows(column: Column, numbers: Floats) -> bool:
    size, is_named = len(numbers), _ID_NAME.search(column.name) is not None
    if size < len(column.codes):
        return is_named and size > _FEW_LEVELS  # Several rows for each person.
    rises = bool((np.diff(column.codes) > 0).all())
    if size < _FEWEST_IDS:
        return size > 3 and rises and (is_named or column.name == "col1")
    return is_named or rises or bool(np.ptp(numbers) + 1 == size)


def _kind_of_numbers(column: Column, numbers: Floats, recorded: float) -> Kind:
    size, whole = len(numbers), bool((numbers % 1 == 0).all())
    if whole and _numbers_the_rows(column, numbers):
        return Kind.IDENTIFIER
    if size <= _FEW_LEVELS:
        return Kind.CONTINUOUS if size > max(5, recorded / 2) and not whole else Kind.CATEGORIES
    codes = np.setdiff1d(numbers, sentinels(numbers))
    counted_off = whole and codes[0] in (0, 1) and len(codes) >= 0.9 * (np.ptp(codes) + 1)
    if counted_off and len(column.levels) <= min(MAX_LEVELS, recorded / _CASES_PER_CODE):
        return Kind.CATEGORIES
    return Kind.CONTINUOUS
