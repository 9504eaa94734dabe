"""From a column's spellings to its levels: what is missing, and what is the same."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from marlr_core.arrays import Bools, Floats, Ints
from marlr_core.reading.markers import DEFAULT_MARKERS
from marlr_core.reading.numbers import format_numbers, parse_numbers
from marlr_core.reading.sheet import Positions, RawColumn, narrow

# The name of the level that blank cells form when they are kept.
BLANK = "(blank)"

_MEMBER = r"\s*[^|\s][^|]*"
_SET = rf"^\{{{_MEMBER}(\|{_MEMBER})*\}}$"
# Case tells a from A, and the genotypes AA, Aa and aa apart.
_CASE_MATTERS = (
    "^(.|" + "|".join(f"{letter}{letter}" for letter in "abcdefghijklmnopqrstuvwxyz") + ")$"
)
_MERGES_LISTED = 50


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `levels[codes[i]]`, or is missing where the code is -1.

    `numbers` gives each level's value, and NaN for a word. `markers` counts the cells of each
    spelling that was read as missing. `merged` pairs spellings with the level that they joined.
    """

    name: str
    levels: pa.Array
    codes: Positions
    numbers: Floats
    markers: dict[str, int]
    merged: tuple[tuple[str, str], ...]

    def cases(self, weights: Floats | None = None) -> Floats:
        """The number of cases at each level, where a row may stand for several."""
        return np.bincount(self.codes + 1, weights, len(self.levels) + 1)[1:].astype(np.float64)

    @property
    def is_numeric(self) -> bool:
        return len(self.levels) > 0 and not np.isnan(self.numbers).any()

    @cached_property
    def is_set(self) -> Bools:
        return _matches(self.levels, _SET)

    def has_level(self, text: str) -> bool:
        keys, _ = _keys(self.levels, decimal_comma=False, keep_case=False)
        return bool(_matches(keys, pa.array(level_keys([text or BLANK]))).any())

    def recoded(self, recode: Positions, labels: Sequence[str]) -> Self:
        """The column with level k replaced by `labels[recode[k]]`."""
        codes = narrow(np.append(recode, -1), len(labels))[self.codes]
        levels, numbers = pa.array(labels, pa.string()), np.full(len(labels), np.nan)
        return replace(self, levels=levels, codes=codes, numbers=numbers)

    def to_categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, pd.Index(self.levels.to_pandas()))

    def to_series(self) -> "pd.Series[Any]":
        if not self.is_numeric:
            return pd.Series(self.to_categorical(), name=self.name)
        values = pd.Series(np.append(self.numbers, np.nan)[self.codes], name=self.name)
        whole = np.all((self.numbers % 1 == 0) & (np.abs(self.numbers) < 1e15))
        return values.astype("Int64") if whole else values


def members(level: str) -> list[str]:
    """The levels that a cell allows: two for `{low|mid}`, one for `{low}` or `low`.

    Braces around an empty member, as in `{low|}`, are plain text.
    """
    if level.startswith("{") and re.fullmatch(_SET, level):
        return [member.strip() for member in level[1:-1].split("|")]
    return [level]


def cell_of(levels: Iterable[str]) -> str:
    """The cell that allows just these levels."""
    distinct = sorted(set(levels))
    return distinct[0] if len(distinct) == 1 else "{" + "|".join(distinct) + "}"


def level_keys(texts: Sequence[str], *, decimal_comma: bool = False) -> list[str]:
    """Texts with equal keys are spellings of one level."""
    keys, _ = _keys(_tidy(pa.array(texts, pa.string())), decimal_comma, keep_case=False)
    return list(keys.to_pylist())


def clean_column(
    raw: RawColumn,
    *,
    missing: Iterable[str],
    kept: Sequence[str],
    decimal_comma: bool,
    keep_case: bool,
) -> Column:
    """`missing` adds markers, and `kept` turns markers back into levels."""
    frequencies = np.bincount(raw.codes, minlength=len(raw.texts))
    texts = _tidy(raw.texts)
    keys, numbers = _keys(texts, decimal_comma, keep_case)

    def spellings(stated: Sequence[str]) -> set[str]:
        return set(level_keys(stated, decimal_comma=decimal_comma)) if stated else set()

    markers = (DEFAULT_MARKERS | spellings([*missing, *raw.declared_missing])) - spellings(kept)
    is_missing = _matches(pc.utf8_lower(keys) if keep_case else keys, pa.array(sorted(markers)))
    found: dict[str, int] = {}
    for place in np.flatnonzero(is_missing & (frequencies > 0)):
        text = texts[place].as_py()
        found[text] = found.get(text, 0) + int(frequencies[place])

    present = np.flatnonzero(~is_missing & (frequencies > 0))
    texts = pc.if_else(pc.equal(texts, ""), BLANK, texts)
    group, levels, values = _merge(
        texts.take(present), keys.take(present), numbers[present], frequencies[present]
    )
    if _matches(levels, _SET).any():
        regroup, levels, values = _respell_sets(levels, values, decimal_comma, keep_case)
        group = regroup[group]
    if raw.ordered:
        order = pd.unique(group)
    else:
        by = pa.table({"value": pa.array(values, from_pandas=True), "text": levels})
        order = pc.sort_indices(by, [("value", "ascending"), ("text", "ascending")]).to_numpy()
    recode = np.full(len(raw.texts), -1)
    recode[present] = np.argsort(order)[group]
    levels = levels.take(order)
    codes = narrow(recode, len(levels))[raw.codes]
    return Column(raw.name, levels, codes, values[order], found, _merges(raw.texts, recode, levels))


def _tidy(texts: pa.Array) -> pa.Array:
    """Strip spaces and invisible characters, and give each accent one encoding."""
    if pc.string_is_ascii(texts).false_count:
        texts = pa.array(texts.to_pandas().str.normalize("NFC"), pa.string())
        texts = pc.replace_substring_regex(texts, "[\u200b\ufeff]", "")
    return pc.utf8_trim_whitespace(pc.utf8_trim(texts, "\0"))


def _keys(texts: pa.Array, decimal_comma: bool, keep_case: bool) -> tuple[pa.Array, Floats]:
    if pc.string_is_ascii(texts).false_count:
        texts = pc.utf8_normalize(texts, "NFKC")  # No-break spaces and full-width digits.
    numbers = parse_numbers(texts, decimal_comma=decimal_comma)
    lower = pc.utf8_lower(texts)
    words = texts if keep_case else pc.if_else(_matches(lower, _CASE_MATTERS), texts, lower)
    if pc.any(pc.ends_with(words, ".")).as_py():  # A typed "yes." is "yes".
        words = pc.replace_substring_regex(words, r"^([^.]*\pL\pL)\.$", r"\1")
    return pc.if_else(np.isnan(numbers), words, format_numbers(numbers)), numbers


def _merge(
    texts: pa.Array, keys: pa.Array, numbers: Floats, frequencies: Ints
) -> tuple[Ints, pa.Array, Floats]:
    """Group equal keys. A word takes its commonest spelling, and a number its plainest."""
    group = keys.dictionary_encode().indices.to_numpy().astype(np.int64)
    chosen = np.arange(len(group))
    if len(group) and group.max() + 1 < len(group):
        spelling = texts.dictionary_encode().indices.to_numpy()
        by = pa.table({"frequency": np.bincount(spelling, frequencies)[spelling], "text": texts})
        ranked = pc.sort_indices(
            by, [("frequency", "descending"), ("text", "ascending")]
        ).to_numpy()
        chosen = ranked[np.unique(group[ranked], return_index=True)[1]]
    texts, keys, numbers = texts.take(chosen), keys.take(chosen), numbers[chosen]
    if _matches(texts, r"^0\d+$").any():  # Leading zeros mark codes, such as postcodes.
        return group, texts, np.full(len(texts), np.nan)
    return group, pc.if_else(np.isnan(numbers), texts, keys), numbers


def _respell_sets(
    levels: pa.Array, values: Floats, decimal_comma: bool, keep_case: bool
) -> tuple[Ints, pa.Array, Floats]:
    """Write each set's members as the column spells them, in one order."""
    cells = [members(level) for level in levels.to_pylist()]
    words = [word for cell in sorted(cells, key=len) for word in cell]
    keys, numbers = _keys(pa.array(words), decimal_comma, keep_case)
    key_of = dict(zip(words, keys.to_pylist(), strict=True))
    spelling = {key_of[cell[0]]: cell[0] for cell in cells if len(cell) == 1}
    for word, number in zip(words, numbers, strict=True):
        spelling.setdefault(key_of[word], word if np.isnan(number) else key_of[word])
    respelt = [cell_of(spelling[key_of[word]] for word in cell) for cell in cells]
    coded = pa.array(respelt).dictionary_encode()
    group = coded.indices.to_numpy().astype(np.int64)
    merged_values = np.full(len(coded.dictionary), np.nan)
    np.fmax.at(merged_values, group, values)
    return group, coded.dictionary, merged_values


def _merges(texts: pa.Array, recode: Ints, levels: pa.Array) -> tuple[tuple[str, str], ...]:
    """The spellings that shared a level with another spelling, and differ from its name."""
    present = np.flatnonzero(recode >= 0)
    shared = present[np.bincount(recode[present])[recode[present]] > 1][: 2 * _MERGES_LISTED]
    pairs = zip(
        texts.take(shared).to_pylist(), levels.take(recode[shared]).to_pylist(), strict=True
    )
    return tuple(sorted(pair for pair in pairs if pair[0] != pair[1]))


def _matches(texts: pa.Array, wanted: str | pa.Array) -> Bools:
    """Which texts fit a pattern, or are among some spellings."""
    test = pc.match_substring_regex if isinstance(wanted, str) else pc.is_in
    flags: Bools = test(texts, wanted).to_numpy(zero_copy_only=False)
    return flags
