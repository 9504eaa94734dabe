"""The choices as a `marlr test` command."""

import re
import shlex
from collections.abc import Iterable, Iterator

from marlr_core.analysis.choices import Choices, ColumnChoices
from marlr_core.reading.options import format_pair


def command_line(path: str, choices: Choices) -> str:
    """The command that repeats an analysis, number for number."""
    options = [
        *choices.reading.flags(),
        *_column_options(choices.columns),
        *_test_options(choices),
    ]
    words = ["marlr", "test", _quote(f"./{path}" if path.startswith("-") else path)]
    for option, value in options:
        if value is None:
            words.append(option)
        else:  # After a space, a value such as -9 could pass for an option.
            words.append(f"{option}{'=' if value.startswith('-') else ' '}{_quote(value)}")
    return " ".join(words)


_Options = Iterator[tuple[str, str | None]]


def _column_options(columns: ColumnChoices) -> _Options:
    yield from _each("--counts", [columns.counts])
    if columns.counts is None and not columns.find_counts:
        yield "--no-counts", None
    if columns.bins != ColumnChoices().bins:
        yield "--bins", str(columns.bins)
    yield from _pairs("--bin", columns.bins_in)
    yield from _each("--as-is", columns.as_levels)
    yield from _each("--leave-out", columns.leave_out)
    yield from _each("--only", columns.only)


def _test_options(choices: Choices) -> _Options:
    yield "--model", choices.model.name
    yield "--resamples", str(choices.resamples)
    yield "--alpha", str(choices.alpha)
    yield "--seed", str(choices.seed)
    if choices.power:
        yield "--power", None
    yield from _each("--group-by", [choices.group_by])
    if question := choices.question:
        yield from _pairs("--event", question.event)
        yield from _pairs("--given", question.given)
        yield "--threshold", str(question.threshold)
        yield "--odds-ratio", str(question.odds_ratio)


def _each(option: str, values: Iterable[object]) -> _Options:
    return ((option, str(value)) for value in values if value is not None)


def _pairs(option: str, pairs: Iterable[tuple[str, object]]) -> _Options:
    for column, value in pairs:
        yield option, format_pair(column, value)


def _quote(word: str) -> str:
    """Double quotes where they are safe, because Windows' shells know them too."""
    if re.fullmatch(r"[\w./:+-][\w./:=+-]*", word):
        return word
    return shlex.quote(word) if re.search(r'[$`"\\!%\n“”„]', word) else f'"{word}"'
