"""Recognise the column that says how many cases each row stands for."""

from collections.abc import Collection, Mapping
from math import prod

import numpy as np
import pandas as pd

from marlr_core.analysis.kinds import Kind
from marlr_core.reading.cells import Column
from marlr_core.reading.files import Contents

_PLAIN_NAMES = {"count", "counts", "freq", "_freq", "_freq_", "n_cases"}
# These also name ordinary variables, so the table has to look like a cross-table too.
_OTHER_NAMES = {"n", "frequency", "cases", "number", "total", "cnt"}


def could_be_counts(column: Column) -> bool:
    """Named like counts, and whole numbers of 0 or more wherever it has a value."""
    numbers = column.numbers
    is_named = column.name.lower() in _PLAIN_NAMES | _OTHER_NAMES
    return is_named and column.is_numeric and bool(((numbers >= 0) & (numbers % 1 == 0)).all())


def find_counts(table: Contents, kinds: Mapping[str, Kind], taken: Collection[str]) -> str | None:
    """A likely count column that is not `taken`: the other columns list each combination once."""
    candidates = [c for c in table.columns if c.name not in taken and could_be_counts(c)]
    for column in sorted(candidates, key=lambda c: c.name.lower() not in _PLAIN_NAMES):
        # Row names, as R writes them, would make any rows distinct.
        others = [
            c for c in table.columns if c is not column and kinds[c.name] is not Kind.IDENTIFIER
        ]
        if not others or any(_is_measured(other, kinds[other.name]) for other in others):
            continue
        rows = pd.DataFrame({other.name: other.codes for other in others})
        distinct = 1 - rows.duplicated().mean()
        is_dense = prod(len(other.levels) for other in others) <= 4 * table.n_rows
        if column.name.lower() not in _PLAIN_NAMES:
            if distinct == 1 and is_dense:
                return column.name
        # Merged spellings and markers can make a few rows equal.
        elif distinct >= 0.7 and (is_dense or not _is_scale(column)):
            return column.name
    return None


def _is_scale(column: Column) -> bool:
    """Few values, and the lowest not by far the commonest, as it is in a sparse table's counts."""
    rows = column.cases()[column.numbers > 0]
    return bool(0 < len(rows) <= 7 and rows.sum() >= 30 and rows[0] < rows.sum() / 2)


def _is_measured(column: Column, kind: Kind) -> bool:
    """Nobody tabulates by such a column: beside it, a count is one more measurement."""
    return kind in (Kind.DATES, Kind.TEXT) or (
        kind is Kind.CONTINUOUS and bool(np.any(column.numbers % 1 > 0))
    )
