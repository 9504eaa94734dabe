"""Values that may be misjudged: levels that look like missing codes, and the reverse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.doubts import Answer, Doubt
from marlr_core.phrases import counted, quoted
from marlr_core.reading.cells import FEW_LEVELS, Column, level_keys, members
from marlr_core.reading.markers import might_be_marker, speaks_of_missing
from marlr_core.reading.options import ReadOptions, values_for

_CUSTOMARY = [7, 8, 9, 9.9, 9.99, 66, 77, 88, 99.9, 99.99, 999.9, 999.99, 9999.9]
_CUSTOMARY += [10**digits - less for digits in range(2, 11) for less in (1, 2, 3, 4)]  # 996 to 999.
_CUSTOMARY += [int(digit * times) for digit in "678" for times in range(3, 8)]  # 777 and 8888.
_MOST_NEGATIVE_CODES = 9
# A value is frequent from this many rows on, and stands out with this many times its neighbour's.
_FREQUENT, _SPIKE = 5, 3
# With more, the zeros are those who spend, smoke or earn nothing.
_MOST_ZEROS = 0.2
_MOST_WORDS = 1000
_CODE = "may be a code for missing"
_NO_NUMBER = "is no number, unlike the column's other values"
_MAY_BE_ANSWERS = {
    r"n/a|not applicable|inapplicable": "may mean that the question did not apply",
    r"nil|n\.d\.?|n/d|[-+]?inf(inity)?": "may be an answer",
}


@dataclass(frozen=True)
class Suspect:
    """`is_missing` tells how the value is read now. `doubt` says what else it may be."""

    column: str
    value: str
    rows: int
    is_missing: bool
    doubt: str

    @property
    def sentence(self) -> str:
        return _doubt(quoted([self.value]), [self]).sentence


def doubts_about(columns: Sequence[Column], options: ReadOptions) -> Iterator[Doubt]:
    """One doubt for each value, whatever the number of its columns. None for what the user said."""
    alike: dict[tuple[str, str], list[Suspect]] = {}
    for column in columns:
        found = find_suspects(column)
        stated = [*options.missing, *values_for(options.missing_in + options.keep_in, column.name)]
        if found and stated:
            settled = set(level_keys(stated))
            found = [
                one
                for one in found
                if settled.isdisjoint(
                    level_keys([one.value, column.labels.get(one.value, one.value)])
                )
            ]
        if len(strays := [one for one in found if one.doubt == _NO_NUMBER]) > 1:
            yield _doubt(quoted([one.value for one in strays]), strays)
            found = [one for one in found if one.doubt != _NO_NUMBER]
        for one in found:
            alike.setdefault((described(one.value, column), one.doubt), []).append(one)
    yield from (_doubt(shown, found) for (shown, _), found in alike.items())
    if flagged := [column for column in columns if column.flagged]:
        names = [column.name for column in flagged]
        yield Doubt(
            f"Numbers such as {quoted(flagged[0].flagged)} in {quoted(names)} are read without "
            "what follows them, which is taken for a flag, but may be a unit.",
            (Answer("Keep them as text", {"as_text": tuple(names)}),),
            names[0] if len(names) == 1 else None,
        )


def described(value: str, column: Column) -> str:
    label = f" ({column.labels[value][:60]})" if value in column.labels else ""
    return quoted([value]) + label if value else "a blank"


def _doubt(shown: str, found: Sequence[Suspect]) -> Doubt:
    names, is_missing = list(dict.fromkeys(one.column for one in found)), found[0].is_missing
    pairs = tuple((one.column, one.value) for one in found)
    answer = ("Keep as a value", "keep_in") if is_missing else ("Read as missing", "missing_in")
    return Doubt(
        f"{shown} in {quoted(names)} ({counted(sum(one.rows for one in found), 'cell')}) is read "
        f"as {'missing' if is_missing else 'a value'}, but {found[0].doubt}.",
        (Answer(answer[0], {answer[1]: pairs}),),
        names[0] if len(names) == 1 else None,
    )


def find_suspects(column: Column) -> list[Suspect]:
    rows, is_word = column.cases(), np.isnan(column.numbers)
    places = np.flatnonzero(is_word)
    places = places[np.argsort(-rows[places], kind="stable")[:_MOST_WORDS]]
    words = {place: column.levels[place].as_py() for place in places.tolist()}
    doubted = _doubted_words(words, len(rows) - int(is_word.sum()), column.is_measured)
    for code in sentinels(column.numbers[~is_word], rows[~is_word]):
        doubted[int(np.argmax(column.numbers == code))] = _CODE
    for place, level in enumerate(column.levels.to_pylist() if column.labels else ()):
        if speaks_of_missing(label := column.labels.get(level, "")):
            doubted[place] = _CODE
        elif re.match(r"(?i)other|none|never|.* or more", label):
            doubted.pop(place, None)
    suspects = [
        Suspect(column.name, column.levels[place].as_py(), int(rows[place]), False, doubt)
        for place, doubt in doubted.items()
    ]
    for marker, times in column.markers.items():
        if doubt := _doubt_about_marker(marker, column, list(words.values())):
            suspects.append(Suspect(column.name, marker, times, True, doubt))
    return suspects


def _doubted_words(words: dict[int, str], numbers: int, is_measured: bool) -> dict[int, str]:
    words = {place: word for place, word in words.items() if members(word) == [word]}
    if is_measured:
        return dict.fromkeys(words, _NO_NUMBER)
    if numbers > 2 >= len(words) and all(re.fullmatch(r"\D{2,}", word) for word in words.values()):
        return dict.fromkeys(words, _CODE)
    # DK, NI and NR are countries too.
    are_countries = len(words) > 2 and _are_like("NA", list(words.values()))
    return {
        place: _CODE
        for place, word in words.items()
        if might_be_marker(word)
        and not (are_countries and word.isalpha() and len(word) == 2)
        and not (word == "-" and "+" in words.values())
    }


def _doubt_about_marker(marker: str, column: Column, words: Sequence[str]) -> str | None:
    for pattern, doubt in _MAY_BE_ANSWERS.items():
        if re.fullmatch(pattern, column.labels.get(marker, marker), re.IGNORECASE):
            return doubt
    if marker in column.guessed and not might_be_marker(marker):
        return "may be an answer"
    if marker in ("NA", "Na") and len(words) > 1 and _are_like(marker, words):
        return "may be a code like the column's others"
    return None


def _are_like(code: str, words: Sequence[str]) -> bool:
    pattern = re.compile("[A-Z]{2}" if code.isupper() else "[A-Z][a-z]?")
    return sum(pattern.fullmatch(word) is not None for word in words) >= 0.8 * len(words)


def sentinels(numbers: Floats, rows: Floats | None = None) -> list[float]:
    """The values at either end that lie apart from the rest, and are customary or frequent."""
    order = np.argsort(numbers)
    values, rows = numbers[order], np.ones(len(order)) if rows is None else rows[order]
    if len(values) < 2 or not (
        _may_be_code(values, rows) or _may_be_code(values[::-1], rows[::-1])
    ):
        return []
    negative = values[values < 0]
    customary = np.isin(np.abs(values), _CUSTOMARY)
    mirrored = np.isin(-values, values) & (values < 0)
    is_balanced = mirrored.any() and mirrored.sum() >= ((values > 0) & ~customary).sum()  # -2 to 2.
    signs_are_codes = len(negative) <= _MOST_NEGATIVE_CODES and not is_balanced
    if signs_are_codes := signs_are_codes and not (negative[~customary[: len(negative)]] % 1).any():
        customary |= values < 0
    candidate = customary.copy()
    if len(plain := np.flatnonzero(~customary)) > 3:
        gaps = np.diff(values[plain])
        ends = plain[[0, -1]]
        candidate[ends] = (rows[ends] >= _FREQUENT) & (gaps[[0, -1]] > 2 * np.median(gaps))
    rest = np.flatnonzero(~candidate)
    if not len(rest):
        return []
    low, high = rest[0], rest[-1]
    step = np.median(np.diff(values[low : high + 1])) if high > low else 1

    def lies_apart(place: int, edge: int) -> bool:
        value, body = values[place], values[low : high + 1]
        gap, spread = abs(value - values[edge]), body[-1] - body[0] + step
        frequent = rows[place] >= _FREQUENT
        spike = frequent and rows[place] > _SPIKE * rows[edge]
        is_counted_off = body[0] in (0, 1) and spread == len(body)
        if not customary[place]:
            is_dense = is_counted_off or len(body) > FEW_LEVELS  # A few doses may lie anywhere.
            if value % 1 or (value == 0 and rows[place] > rows.sum() * _MOST_ZEROS):
                return False
            return bool(is_dense and frequent and gap > spread / (4 if spike else 1))
        # A count or an amount thins out towards its end, where gaps come by chance. A scale stops.
        stops = rows[edge] >= max(rows[low : high + 1].max() / 4, _FREQUENT)
        if value < 0 <= body[0] and signs_are_codes:
            # A tail may cross zero, but seldom in one leap, or to land on a small whole number.
            leaps = gap > max(step, 0 if frequent else spread / 4) and (frequent or body[0] > step)
            return bool(stops or spike or leaps or step < 1 or spread > 100 * -value)
        if (value > 0) != (place > edge) or gap <= step:
            return False
        is_far = gap >= spread - (body[0] == 1)
        stands_out = spike or (stops and len(body) <= FEW_LEVELS and gap > spread / 5)
        if 0 < value <= 9:  # One digit is a code only beside others that are counted off.
            return bool(is_counted_off and (stands_out or (is_far and frequent)))
        return bool(stands_out or is_far)

    while high + 1 < len(values) and not lies_apart(high + 1, high):
        high += 1
    while low > 0 and not lies_apart(low - 1, low):
        low -= 1
    return [*values[:low], *values[high + 1 :]]


def _may_be_code(values: Floats, rows: Floats) -> bool:
    """A quick look at the first of the sorted values, which spares most columns the full one."""
    value = float(values[0])
    if abs(value) in _CUSTOMARY or (value < 0 and value.is_integer()):
        return True
    return bool(rows[0] >= _FREQUENT and abs(value - values[1]) > 1)
