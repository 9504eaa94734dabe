"""The column that says how many cases each row stands for."""

from collections.abc import Sequence
from math import prod

import numpy as np
import pandas as pd

from marlr_core.arrays import Floats
from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.table.variable import Kind, Variable

_PLAIN_NAMES = {"count", "counts", "freq", "_freq", "_freq_", "n_cases"}
# These also name ordinary variables, so the table has to be a full cross-table too.
_OTHER_NAMES = {"n", "frequency", "cases", "number", "total", "cnt"}
# Nobody asks a question called "count" of so few people.
_FEW_ROWS = 30


def could_be_counts(variable: Variable) -> bool:
    """Named like counts, with a whole number of 0 or more in every row."""
    numbers = variable.numbers
    if variable.name.lower() not in _PLAIN_NAMES | _OTHER_NAMES or numbers is None:
        return False
    return bool(variable.recorded.all() and ((numbers >= 0) & (numbers % 1 == 0)).all())


def find_counts(candidates: Sequence[Variable], variables: Sequence[Variable]) -> str | None:
    """The candidate beside which the rows are the cells of a cross-table, and not people."""
    for candidate in sorted(candidates, key=lambda c: c.name.lower() not in _PLAIN_NAMES):
        # Row names, as R writes them, would make any rows distinct.
        others = [v for v in variables if v is not candidate and v.kind is not Kind.IDENTIFIER]
        if others and not any(map(_is_measured, others)) and _tabulates(candidate, others):
            return candidate.name
    return None


def amounts(variable: Variable, what: str) -> Floats:
    """Counts or weights: a number of 0 or more in every row."""
    numbers = pd.to_numeric(pd.Series(variable.levels, dtype=object), errors="coerce").to_numpy(
        float
    )
    values = np.append(numbers if variable.numbers is None else variable.numbers, np.nan)
    values = values[variable.codes]
    if not (values >= 0).all():
        row = int(np.argmin(values >= 0))
        held = repr(variable.labels[variable.codes[row]]) if variable.recorded[row] else "nothing"
        raise InputError(
            f"{what} must be numbers of 0 or more, but row {row + 1} of {variable.name!r} "
            f"holds {held}."
        )
    if not values.any():
        raise InputError(f"{what} in {quoted([variable.name])} are all 0, so there are no cases.")
    return values


def _tabulates(candidate: Variable, others: Sequence[Variable]) -> bool:
    rows = pd.DataFrame({other.name: other.cells for other in others})
    # Two spellings of missing can make two rows equal, but nothing else should.
    if (rows.duplicated() & (rows >= 0).all(axis=1)).any():
        return False
    n = len(rows)
    is_full = prod(len(other.levels) for other in others) <= 1.25 * n
    if candidate.name.lower() not in _PLAIN_NAMES:
        return is_full and not rows.duplicated().any()
    if is_full or n <= _FEW_ROWS:
        return True
    shares = [np.bincount(other.cells + 1) / n for other in others]
    # So many people would have shown five pairs of equal rows by chance.
    if n * (n - 1) / 2 * prod(share @ share for share in shares) >= 5:
        return not rows.duplicated().mean() > 0.1
    # In a sparse table the typical rows have the high counts. An answer doesn't follow them.
    typical = sum(np.log(s[other.cells + 1]) for s, other in zip(shares, others, strict=True))
    ranks = pd.DataFrame({"typical": typical, "count": candidate.values}).rank()
    if len(candidate.levels) == 1:
        return bool(candidate.values[0] == 1)
    return bool(candidate.values.min() >= 1 and ranks.corr().to_numpy()[0, 1] * np.sqrt(n) > 3)


def _is_measured(variable: Variable) -> bool:
    """Nobody tabulates by such a column: beside it, a count is one more measurement."""
    if variable.kind is Kind.CONTINUOUS and variable.numbers is not None:
        return bool((variable.numbers % 1).any())
    return variable.kind in (Kind.DATES, Kind.TEXT)
