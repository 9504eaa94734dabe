"""Which spellings are one level, and how a cell names a set of levels."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from marlr_core.arrays import Floats, Ints
from marlr_core.reading.spellings import SET, Form, Spellings

# The name of the level that blank cells form when they are kept.
BLANK = "(blank)"
_MERGES_LISTED = 50


def members(level: str) -> list[str]:
    """The levels that a cell allows: two for `{low|mid}`, one for `{low}` or `low`.

    Braces around an empty member, as in `{low|}`, are plain text.
    """
    if level.startswith("{") and re.fullmatch(SET, level):
        return [member.strip() for member in level[1:-1].split("|")]
    return [level]


def cell_of(levels: Iterable[str]) -> str:
    """The cell that allows just these levels."""
    distinct = sorted(set(levels))
    return distinct[0] if len(distinct) == 1 else "{" + "|".join(distinct) + "}"


def level_keys(texts: Sequence[str]) -> list[str]:
    """Texts with equal keys are spellings of one level."""
    spelt = Spellings.of(pa.array(texts, pa.string()))
    return list(spelt.keys(spelt.numbers()).to_pylist())


def levels_of_texts(
    spelt: Spellings, numbers: Floats, present: Ints, cells: Ints, keep_case: bool, as_written: bool
) -> tuple[Ints, pa.Array, Floats]:
    """The level of each present text, and the levels with their values."""
    places, form = pa.array(present), spelt.form[present]
    texts, keys = spelt.texts.take(places), spelt.keys(numbers, keep_case).take(places)
    if (form == Form.MARKER).any():
        texts = pc.if_else(pc.equal(texts, ""), BLANK, texts)
    group, levels, values = _merge(texts, keys, numbers[present], cells[present], as_written)
    if (form == Form.SET).any():
        regroup, levels, values = _respell_sets(levels, values, keep_case)
        group = regroup[group]
    return group, levels, values


def in_order(
    group: Ints, levels: pa.Array, values: Floats, as_found: bool
) -> tuple[Ints, pa.Array, Floats]:
    """Numbers by size and then words by the alphabet, unless the file has its own order."""
    if as_found:
        order = pd.unique(group)
    else:
        order = pc.array_sort_indices(levels).to_numpy().astype(np.int64)
        order = order[np.argsort(values[order], kind="stable")]
    return np.argsort(order)[group], levels.take(pa.array(order)), values[order]


def _merge(
    texts: pa.Array, keys: pa.Array, numbers: Floats, frequencies: Ints, as_written: bool
) -> tuple[Ints, pa.Array, Floats]:
    """Group equal keys. A word takes its commonest spelling, and a number its plainest."""
    group = keys.dictionary_encode().indices.to_numpy().astype(np.int64)
    if len(group) and group.max() + 1 < len(group):
        spelling = texts.dictionary_encode().indices.to_numpy()
        by = pa.table({"frequency": np.bincount(spelling, frequencies)[spelling], "text": texts})
        ranked = pc.sort_indices(
            by, [("frequency", "descending"), ("text", "ascending")]
        ).to_numpy()
        chosen = ranked[np.unique(group[ranked], return_index=True)[1]]
        texts, keys, numbers = texts.take(chosen), keys.take(chosen), numbers[chosen]
    if as_written or np.isnan(numbers).all():
        return group, texts, np.full(len(texts), np.nan)
    return group, pc.if_else(np.isnan(numbers), texts, keys), numbers


def _respell_sets(
    levels: pa.Array, values: Floats, keep_case: bool
) -> tuple[Ints, pa.Array, Floats]:
    """Write each set's members as the column spells them, in one order."""
    cells = [members(level) for level in levels.to_pylist()]
    words = [word for cell in sorted(cells, key=len) for word in cell]
    spelt = Spellings.of(pa.array(words))
    numbers = spelt.numbers()
    key_of = dict(zip(words, spelt.keys(numbers, keep_case).to_pylist(), strict=True))
    spelling = {key_of[cell[0]]: cell[0] for cell in cells if len(cell) == 1}
    for word, number in zip(words, numbers, strict=True):
        spelling.setdefault(key_of[word], word if np.isnan(number) else key_of[word])
    respelt = [cell_of(spelling[key_of[word]] for word in cell) for cell in cells]
    coded = pa.array(respelt).dictionary_encode()
    group = coded.indices.to_numpy().astype(np.int64)
    merged_values = np.full(len(coded.dictionary), np.nan)
    np.fmax.at(merged_values, group, values)
    return group, coded.dictionary, merged_values


def merges(texts: pa.Array, recode: Ints, levels: pa.Array) -> tuple[tuple[str, str], ...]:
    """The spellings that shared a level with another spelling, and differ from its name."""
    present = np.flatnonzero(recode >= 0)
    shared = present[np.bincount(recode[present])[recode[present]] > 1][: 2 * _MERGES_LISTED]
    pairs = zip(
        texts.take(shared).to_pylist(), levels.take(recode[shared]).to_pylist(), strict=True
    )
    return tuple(sorted(pair for pair in pairs if pair[0] != pair[1]))
