"""Repeated measures: from a row per visit to a row per subject."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.table.kinds import FEW_LEVELS, is_named_as_id, is_named_as_person
from marlr_core.table.variable import Kind, Positions, Variable

MAX_TIMES = 100

_TIME = r"visit|time|wave|week|month|year|day|period|session|occasion|round|phase|follow|baseline"
_TIME_NAME = re.compile(rf"(?i){_TIME}|event|date|^(t|wk|yr|vis)$")
_TIME_LABEL = re.compile(rf"(?i){_TIME}|^(pre|post|before|after|[tvw]\d+$)")
_START_LABEL = re.compile(r"(?i)screen|base|pre|before")
# Below this share of subjects × times, the times are each subject's own and no schedule.
_LEAST_FILLED = 0.3
# With so many repeats, no column tells them all apart, or stays the same in them, by chance.
_FEWEST_REPEATS = 15
# A column with more rows to a value than this names groups, such as sites, and not subjects.
_MOST_ROWS_EACH = 20


@dataclass(frozen=True)
class Panel:
    """`measures` maps a column of the long table to its wide columns, None where never taken."""

    subject: str
    time: str
    times: tuple[str, ...]
    measures: Mapping[str, tuple[str | None, ...]]
    absent_visits: int


class Repeats(NamedTuple):
    """`time` tells a subject's rows apart. It `is_sure` if it is also named like a time."""

    subject: str
    time: str | None
    is_sure: bool


def find_repeats(variables: Sequence[Variable], time: str | None = None) -> Repeats | None:
    found = []
    for subject in variables:
        size, n = len(subject.levels), len(subject.cells)
        is_named = is_named_as_id(subject.name)
        if not 2 < size < n or not (is_named or _could_be_subject(subject)) or subject.name == time:
            continue
        if size == np.count_nonzero(subject.recorded):
            continue
        is_group = n > _MOST_ROWS_EACH * size and not is_named_as_person(subject.name)
        times = [v for v in variables if v.name == time] or variables
        visit = find_time(subject, times) if is_named or n - size >= _FEWEST_REPEATS else None
        if visit and (is_named or any(_is_baseline(v, subject) for v in variables)):
            is_sure = time is not None or _is_time(visit)
            if is_sure or size > FEW_LEVELS:
                found.append(Repeats(subject.name, visit.name, is_sure))
        elif is_named and size > FEW_LEVELS and not is_group:
            found.append(Repeats(subject.name, None, False))
    return max(found, key=lambda r: (r.is_sure, is_named_as_id(r.subject)), default=None)


def find_time(subject: Variable, variables: Sequence[Variable]) -> Variable | None:
    """The column with few values of which no subject has one twice."""
    n, size = len(subject.cells), len(subject.levels)
    most = min(MAX_TIMES, n / (_LEAST_FILLED * size))
    fitting = [
        time
        for time in variables
        if time is not subject
        and n / size <= len(time.levels) <= most
        and time.recorded.all()
        and subject.recorded.all()
        and np.bincount(_slots(subject, time)).max() == 1
    ]
    return min(fitting, key=lambda time: (not _is_time(time), len(time.levels)), default=None)


def widen(
    variables: Sequence[Variable], subject: Variable, time: Variable
) -> tuple[list[Variable], Panel]:
    """A column that never changes within a subject stays one column."""
    _check_visits(subject, time)
    rows = np.full((len(subject.levels), len(time.levels)), -1)
    rows[subject.codes, time.codes] = np.arange(len(time.cells))
    order = _time_order(time, rows)
    wide, measures = [], {}
    for variable in variables:
        if variable is time:
            continue
        cells = np.append(variable.cells, -1)[rows]
        first = cells.max(axis=1)
        if ((cells == first[:, None]) | (cells < 0)).all():
            wide.append(variable.with_cells(first))
            continue
        visits = [
            replace(variable.with_cells(cells[:, t]), name=f"{variable.name}@{time.labels[t]}")
            for t in order
        ]
        measures[variable.name] = tuple(v.name if len(v.levels) else None for v in visits)
        wide += [visit for visit in visits if len(visit.levels)]
    if len({variable.name for variable in wide}) < len(wide):
        raise InputError("A column already has a name such as NAME@TIME. Rename it.")
    times = tuple(time.labels[t] for t in order)
    return wide, Panel(subject.name, time.name, times, measures, int((rows < 0).sum()))


def _could_be_subject(variable: Variable) -> bool:
    is_measured = variable.numbers is not None and bool((variable.numbers % 1).any())
    return len(variable.levels) > FEW_LEVELS and not is_measured and not _is_time(variable)


def _is_time(variable: Variable) -> bool:
    if variable.kind is Kind.DATES or _TIME_NAME.search(variable.name):
        return True
    return variable.numbers is None and all(_TIME_LABEL.search(str(t)) for t in variable.levels[:9])


def _is_baseline(variable: Variable, subject: Variable) -> bool:
    """Varies between subjects, and never within one."""
    if variable is subject or variable.cases().max(initial=0) > 0.9 * variable.recorded.sum():
        return False
    own = np.zeros(len(subject.levels), variable.cells.dtype)
    own[subject.codes] = variable.cells
    return len(variable.levels) > 1 and bool((own[subject.codes] == variable.cells).all())


def _slots(subject: Variable, time: Variable) -> Positions:
    return np.asarray(subject.codes.astype(np.int64) * len(time.levels) + time.codes)


def _check_visits(subject: Variable, time: Variable) -> None:
    for variable in (subject, time):
        if not variable.recorded.all():
            raise InputError(
                f"Row {np.argmin(variable.recorded) + 1} has no {quoted([variable.name])}, "
                "so it can't be placed. Every row needs its subject and its time."
            )
    if len(time.levels) > MAX_TIMES:
        raise InputError(
            f"{quoted([time.name])} has {len(time.levels):,} values, and the limit is {MAX_TIMES} "
            "times. Name the column of planned visits."
        )
    slots = np.bincount(_slots(subject, time))
    if slots.max() > 1:
        who, when = divmod(int(slots.argmax()), len(time.levels))
        raise InputError(
            f"{quoted([subject.name])} {subject.labels[who]} has {slots.max()} rows at "
            f"{quoted([time.name])} {time.labels[when]}. Keep one row for each subject and time."
        )


def _time_order(time: Variable, rows: Positions) -> list[int]:
    """Words follow the file if all subjects list them alike, and else their own numbers."""
    places = list(range(len(time.levels)))
    if time.numbers is not None or time.kind is Kind.ORDERED:
        return places
    whole = np.argsort(rows[(rows >= 0).all(axis=1)], axis=1)
    if len(whole) and (whole == whole[0]).all():
        listed = [time.labels[place] for place in whole[0]]
        if listed != sorted(listed):
            return list(whole[0].tolist())

    def moment(place: int) -> tuple[bool, list[int], str]:
        label = time.labels[place]
        return not _START_LABEL.search(label), list(map(int, re.findall(r"\d+", label))), label

    return sorted(places, key=moment)
