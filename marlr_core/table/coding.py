"""From a DataFrame to grouped coarse observations."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from marlr_core.arrays import Floats, Ints, Masks
from marlr_core.errors import InputError
from marlr_core.table.observations import MAX_COLUMNS, MAX_LEVELS, Observations, group_cases

# A column that is never recorded is taken for the smallest variable that could matter.
_UNSEEN_LEVELS = ("unseen 1", "unseen 2")
_MISSING = pa.scalar(-1, pa.int32())


def encode(
    frame: pd.DataFrame,
    counts: Hashable | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    order: Sequence[str] | None = None,
) -> Observations:
    """Code each cell as a set of levels, and group equal rows.

    A missing value is the set of all levels, and `{low|mid}` is the set of those two. A column's
    levels are those in `levels`, or else those that some case shows. `order` sorts the columns.
    """
    names = variable_names(frame, counts)
    weights = None if counts is None else case_counts(frame[counts])
    if weights is not None and not weights.all():
        frame, weights = frame[weights > 0], weights[weights > 0]
    if len(frame) == 0:
        raise InputError("The table has no cases.")
    cells = {str(label): column for label, column in frame.items()}
    names = tuple(order or names)
    coded = [code_column(name, cells[name], (levels or {}).get(name)) for name in names]
    column_levels, columns, sets = zip(*coded, strict=True)
    return group_cases(names, column_levels, columns, sets, weights)


def variable_names(frame: pd.DataFrame, counts: Hashable | None = None) -> tuple[str, ...]:
    """The names of the columns, all but the counts."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The data must be a pandas DataFrame, not a {type(frame).__name__}.")
    labels = frame.columns.tolist()
    for name, times in Counter(map(str, labels)).items():
        if times > 1:
            raise InputError(f"{times} columns are named {name!r}. Give each its own name.")
    if counts is not None and (not isinstance(counts, Hashable) or counts not in labels):
        raise InputError(f"There is no column {counts!r} to take the counts from.")
    names = tuple(str(label) for label in labels if counts is None or label != counts)
    if not names:
        raise InputError("The table has no columns to test.")
    if len(names) > MAX_COLUMNS:
        raise InputError(f"The table has {len(names)} columns, and the limit is {MAX_COLUMNS}.")
    return names


def case_counts(column: pd.Series) -> Floats:
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    counts = numbers.to_numpy(dtype=np.float64, na_value=np.nan)
    bad = ~(np.isfinite(counts) & (counts >= 0))
    if bad.any():
        row = int(bad.argmax())
        raise InputError(
            f"Counts must be numbers of 0 or more, but row {row + 1} of {column.name!r} "
            f"holds {str(column.iloc[row])!r}."
        )
    return counts


def code_column(
    name: str, column: pd.Series, stated: Sequence[str] | None
) -> tuple[tuple[str, ...], Ints, Masks]:
    """The levels, each case's position among the distinct cells, and those cells as sets."""
    positions, values = _distinct_cells(name, column)
    texts = [_level_name(value) for value in values]
    members = [[text] if stated and text in stated else _members(text) for text in texts]
    seen = list(dict.fromkeys(level for cell in members for level in cell))
    if stated is not None:
        levels = tuple(stated)
    elif isinstance(column.dtype, pd.CategoricalDtype):
        levels = tuple(seen)
    else:
        levels = tuple(sorted(seen))
    levels = levels or _UNSEEN_LEVELS
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(levels)} levels, and the limit is {MAX_LEVELS}. "
            "Bin it or leave it out."
        )
    bit = {level: 1 << _position(name, level, levels) for level in seen}
    sets = [sum({bit[level] for level in cell}) for cell in members]
    # Missing cells have position -1, which picks this last set.
    return levels, positions, np.array([*sets, (1 << len(levels)) - 1], dtype=np.uint64)


def _distinct_cells(name: str, column: pd.Series) -> tuple[Ints, list[object]]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        categorical = pd.Categorical(column.array, copy=False)
        categories = column.dtype.categories.tolist()
        used = np.bincount(categorical.codes + 1, minlength=len(categories) + 1)[1:] > 0
        if not used.all():
            categorical = categorical.remove_unused_categories()
            categories = categorical.categories.tolist()
        return categorical.codes, categories
    if isinstance(column.array, pd.arrays.ArrowStringArray):
        # Through pandas, this would take a third of the time of a small table's whole fit.
        coded = pa.chunked_array(pa.array(column.array)).combine_chunks().dictionary_encode()
        positions, values = (
            coded.indices.fill_null(_MISSING).to_numpy(),
            coded.dictionary.to_pylist(),
        )
    else:
        try:
            positions, distinct = column.array.factorize()
        except TypeError:
            raise InputError(
                f"Column {name!r} holds lists or the like. Write a set of levels as {{a|b}}."
            ) from None
        values = distinct.tolist()
    # Small positions keep a long, wide table at a byte a cell.
    return positions.astype(np.min_scalar_type(-len(values) - 1)), values


def _level_name(value: object) -> str:
    # A missing value turns pandas' integers into floats, which must not rename the levels.
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _members(text: str) -> list[str]:
    if text.startswith("{") and text.endswith("}"):
        members = [member.strip() for member in text[1:-1].split("|")]
        if all(members):
            return members
    return [text]


def _position(name: str, level: str, levels: tuple[str, ...]) -> int:
    if level in levels:
        return levels.index(level)
    # pandas reads TRUE as True, and spreadsheets change case too.
    folded = [known.casefold() for known in levels]
    if folded.count(level.strip().casefold()) == 1:
        return folded.index(level.strip().casefold())
    raise InputError(
        f"Column {name!r} holds {level!r}, a level that the network lacks. "
        f"Its levels there are: {', '.join(levels)}."
    )
