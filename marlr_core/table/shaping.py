"""The steps from a frame's columns to a table's: counts, visits, bins and stated rules."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.doubts import Doubt
from marlr_core.errors import InputError
from marlr_core.phrases import quoted
from marlr_core.table import guesses
from marlr_core.table.bins import binned
from marlr_core.table.counts import amounts, could_be_counts, find_counts
from marlr_core.table.kinds import judged
from marlr_core.table.repeated import Panel, Repeats, find_repeats, find_time, widen
from marlr_core.table.skips import Condition, condition_on
from marlr_core.table.variable import Kind, Variable


@dataclass
class Draft:
    """A table in the making. `roles` names the column of the counts, the weights and so on."""

    variables: dict[str, Variable]
    roles: dict[str, str] = field(default_factory=dict)
    counts: Floats | None = None
    panel: Panel | None = None
    guesses: list[Doubt] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def find(self, name: object, role: str = "") -> Variable:
        if not isinstance(name, str | int | float | np.integer) or name is True:
            raise InputError(f"{role or 'This'} takes one column's name, not {name!r}.")
        if str(name) in self.variables:
            return self.variables[str(name)]
        if self.panel and str(name) in self.panel.measures:
            visits = list(filter(None, self.panel.measures[str(name)]))
            raise InputError(
                f"{quoted([str(name)])} was measured repeatedly. Name one of {quoted(visits, 12)}."
            )
        raise InputError(
            f"The table has no column {quoted([str(name)])}. "
            f"Its columns are {quoted(list(self.variables), 40)}."
        )

    def by_column(self, options: Mapping[Any, Any]) -> dict[str, Any]:
        """What is said of a repeated measure holds at each of its times."""
        measures = self.panel.measures if self.panel else {}
        return {
            self.find(column).name: value
            for name, value in options.items()
            for column in filter(None, measures.get(name, [str(name)]))
        }

    def take_counts(self, guess: bool, taken: Collection[str]) -> None:
        variables = list(self.variables.values())
        if guess and "subject" not in self.roles:
            candidates = [v for v in variables if v.name not in taken and could_be_counts(v)]
            if found := find_counts(candidates, variables):
                self.roles["counts"] = found
                self.guesses.append(guesses.counts_taken(self.variables[found]))
            else:
                self.doubts += map(guesses.counts_possible, candidates)
        if name := self.roles.get("counts"):
            if list(self.roles.values()).count(name) > 1:
                raise InputError(f"The column {name!r} is given two different uses. Choose one.")
            counts = amounts(self.variables.pop(name), "Counts")
            if not self.variables:
                raise InputError("The table has no columns beside its counts.")
            self.counts = counts[counts > 0]
            self.variables = {
                name: judged(variable.with_cells(variable.cells[counts > 0]), self.counts)
                for name, variable in self.variables.items()
            }

    def take_repeats(self, guess: bool) -> None:
        variables, time = list(self.variables.values()), self.roles.get("time")
        if subject := self.roles.get("subject"):
            visit = None if time else find_time(self.variables[subject], variables)
            repeats = Repeats(subject, visit.name if visit else time, bool(time))
        elif found := guess and find_repeats(
            [v for v in variables if v.name != self.roles.get("clusters")], time
        ):
            repeats = found
        elif time:
            raise InputError("A time needs a subject: name the column that says whose row it is.")
        else:
            return
        self.roles["subject"] = repeats.subject
        if not (repeats.is_sure and repeats.time):
            self.guesses.append(
                guesses.subjects_repeat(self.variables[repeats.subject], repeats.time)
            )
            return
        if self.counts is not None:
            raise InputError("A table can't have both counts and a row per visit.")
        self.roles["time"] = repeats.time
        wide, self.panel = widen(
            variables, self.variables[repeats.subject], self.variables[repeats.time]
        )
        self.variables = {variable.name: variable for variable in wide}
        if changing := [n for n in self.roles.values() if n in self.panel.measures]:
            raise InputError(f"{quoted(changing)} must be the same in all of a subject's rows.")
        self.guesses.append(guesses.widened(self.panel, len(wide[0].cells)))

    def bin(self, bins: object) -> tuple[str, ...]:
        if isinstance(bins, int) and not isinstance(bins, bool):
            bins = {None: bins}
        wanted = dict(mapping_of(bins, "bins"))
        if None in wanted:  # All the continuous columns that have no entry of their own.
            continuous = (n for n, v in self.variables.items() if v.kind is Kind.CONTINUOUS)
            wanted = (
                dict.fromkeys(set(continuous) - set(self.roles.values()), wanted.pop(None)) | wanted
            )
        wanted = self.by_column(wanted)
        for name, own in wanted.items():
            self.variables[name] = binned(self.variables[name], own, self.counts)
        return tuple(name for name in self.variables if name in wanted)

    def left_out(self, only: list[str], leave_out: list[str]) -> tuple[str, ...]:
        roles = set(self.roles.values())
        kept, dropped = (self.by_column(dict.fromkeys(set(n) - roles)) for n in (only, leave_out))
        studied = [name for name in self.variables if name not in roles]
        left_out = [name for name in studied if name in dropped or (only and name not in kept)]
        if len(left_out) == len(studied):
            raise InputError("No column is left to study.")
        return tuple(left_out)

    def stated_rules(self, asked_if: Mapping[str, Any]) -> dict[str, tuple[Condition, ...]]:
        return {
            name: tuple(self._conditions(name, rule))
            for name, rule in self.by_column(asked_if).items()
        }

    def _conditions(self, name: str, rule: Any) -> Iterator[Condition]:
        is_one = isinstance(rule, tuple | list) and rule and not isinstance(rule[0], tuple | list)
        for condition in rule if isinstance(rule, list) and not is_one else filter(None, [rule]):
            if not isinstance(condition, tuple | list) or len(condition) != 2:
                raise InputError(
                    f'Say who was asked {name!r} as ("column", [levels]), not {rule!r}.'
                )
            gate, allowed = condition
            if self.panel and gate in self.panel.measures:  # The same visit's answer decides.
                gate = f"{gate}@{name.rpartition('@')[2]}"
            yield condition_on(self.find(gate), allowed)


def mapping_of(value: object, argument: str) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(
            f"{argument} takes a dict with a column's name as each key, not {value!r}."
        )
    return value or {}


def names_in(value: object, argument: str) -> list[str]:
    if value is not None and not isinstance(value, Iterable):
        raise InputError(f"{argument} takes a list of columns, not {value!r}.")
    return [value] if isinstance(value, str) else [] if value is None else list(map(str, value))
