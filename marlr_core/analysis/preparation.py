"""Decide each column's part in the test, and build the table that is tested."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from marlr_core.analysis.binning import bin_column
from marlr_core.analysis.choices import ColumnChoices
from marlr_core.analysis.counts import find_counts
from marlr_core.analysis.kinds import Kind, count_levels, kind_of
from marlr_core.analysis.relevance import predicted_columns
from marlr_core.arrays import Floats
from marlr_core.errors import InputError
from marlr_core.networks.models import Model
from marlr_core.phrases import quoted
from marlr_core.reading.cells import Column, cell_of, level_keys, members
from marlr_core.reading.files import Contents, check_columns
from marlr_core.reading.suspects import Suspect, find_suspects
from marlr_core.table.coding import case_counts
from marlr_core.table.observations import MAX_COLUMNS, MAX_LEVELS

_GROUPS_FOR_RELEVANCE = 5


class Use(StrEnum):
    LEVELS = "as it is"
    BINNED = "binned"
    COUNTS = "counts"
    LEFT_OUT = "left out"


@dataclass(frozen=True, eq=False)
class Plan:
    """One column's part. `column` holds the levels that are tested, after any binning.

    `predicts` names the tested columns whose missing values a left-out column predicts.
    """

    column: Column
    kind: Kind
    use: Use
    reason: str = ""
    predicts: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_tested(self) -> bool:
        return self.use in (Use.LEVELS, Use.BINNED)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A plan for every column of the table. `weights` are the counts, if a column holds them."""

    table: Contents
    plans: tuple[Plan, ...]
    counts: str | None
    weights: Floats | None

    @property
    def tested(self) -> tuple[str, ...]:
        return tuple(plan.name for plan in self.plans if plan.is_tested)

    @property
    def n_cases(self) -> float:
        return self.table.n_rows if self.weights is None else float(self.weights.sum())

    @cached_property
    def suspects(self) -> tuple[Suspect, ...]:
        return tuple(found for name in self.tested for found in find_suspects(self.table[name]))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The tested columns and the counts. Raises `InputError` if they can't be tested."""
        tested = [plan.column for plan in self.plans if plan.is_tested]
        if len(tested) > MAX_COLUMNS:
            raise InputError(
                f"There are {len(tested):,} columns to test, and the limit is {MAX_COLUMNS}. "
                "Choose those of your analysis, and those that may explain the missing values."
            )
        if not tested:
            reasons = [f"{plan.name}: {plan.reason}" for plan in self.plans]
            raise InputError(f"No column is left to test. {quoted(reasons)}.")
        for column in tested:
            if (size := count_levels(column)) > MAX_LEVELS:
                raise InputError(
                    f"The column {quoted([column.name])} has {size:,} levels, and the limit is "
                    f"{MAX_LEVELS}. Bin it or leave it out."
                )
        frame = pd.DataFrame({column.name: column.to_categorical() for column in tested})
        if self.counts is not None:
            frame[self.counts] = self.weights
        return frame


def prepare(table: Contents, choices: ColumnChoices, model: Model) -> Prepared:
    """A column that the model names is tested, and under a stated graph no other is."""
    named = named_by(model)
    check_columns([*choices.with_stated_use, *choices.only, *named], table.names)
    if clash := [name for name in named if name in (choices.counts, *choices.leave_out)]:
        raise InputError(f"The model names {quoted(clash)}, which you took out of the test.")

    kinds = {column.name: kind_of(column) for column in table.columns}
    counts, weights = choices.counts, None
    if counts is None and choices.find_counts:
        counts = find_counts(table, kinds, {*named, *choices.with_stated_use})
    if counts is not None:
        weights = case_counts(table[counts].to_series())
        if not weights.any():
            raise InputError(f"The counts in {quoted([counts])} are all 0, so there are no cases.")
        kinds = {column.name: kind_of(column, weights) for column in table.columns}

    plans = [
        Plan(column, kinds[counts], Use.COUNTS, "each row stands for this many cases")
        if column.name == counts
        else _plan(column, kinds[column.name], choices, model, weights)
        for column in table.columns
    ]
    return Prepared(table, _with_predictions(plans, weights), counts, weights)


def named_by(model: Model) -> tuple[str, ...]:
    if model.kind == "naive-bayes":
        return (model.name.partition(":")[2],)
    return model.structure.names if model.structure else ()


def _plan(
    column: Column, kind: Kind, choices: ColumnChoices, model: Model, weights: Floats | None
) -> Plan:
    name, stated_bins = column.name, dict(choices.bins_in).get(column.name)
    is_named = name in named_by(model)

    def binned(reason: str) -> Plan:
        bins = stated_bins or choices.bins
        return Plan(bin_column(column, kind, bins, weights), kind, Use.BINNED, reason)

    if name in choices.leave_out or (choices.only and name not in choices.only and not is_named):
        return Plan(column, kind, Use.LEFT_OUT, "your choice")
    if model.structure and not is_named:
        return Plan(column, kind, Use.LEFT_OUT, "the model does not name it")
    if stated_bins and kind not in (Kind.EMPTY, Kind.CONSTANT):
        return binned("your choice")
    if model.levels and name in model.levels:
        if kind is Kind.CONTINUOUS and name not in choices.as_levels:
            plan = binned("the network has these bins")  # As one that was fitted here has.
            if set(plan.column.levels.to_pylist()) <= set(model.levels[name]):
                return plan
        return Plan(_respelt(column, model.levels[name]), kind, Use.LEVELS)
    if name in choices.as_levels or kind is Kind.CATEGORIES:
        return Plan(column, kind, Use.LEVELS)
    if kind is Kind.CONTINUOUS:
        return binned(f"{len(column.levels):,} different values")
    if is_named or name in choices.only:
        fits = count_levels(column) <= MAX_LEVELS
        return Plan(column, kind, Use.LEVELS) if fits else binned(_reason(column, kind))
    return Plan(column, kind, Use.LEFT_OUT, _reason(column, kind))


def _reason(column: Column, kind: Kind) -> str:
    if kind is Kind.TEXT:
        size = count_levels(column)
        limit = f", and a test takes {MAX_LEVELS}" if size > MAX_LEVELS else ""
        return f"text with {size:,} different values{limit}"
    if kind is Kind.CONSTANT and column.markers:
        return "one value wherever it is recorded; if a gap means “no”, keep its marker as a level"
    return str(kind)


def _respelt(column: Column, levels: Sequence[str]) -> Column:
    """Spell the levels as the network does, which may write 1.0 where reading gave 1."""
    if len(column.levels) > MAX_LEVELS and not column.is_set.any():
        return column
    spelling = dict(zip(level_keys(levels), levels, strict=True))

    def respelt(level: str) -> str:
        cell = [level] if level in levels else members(level)
        return cell_of(
            word if word in levels else spelling.get(key, word)
            for word, key in zip(cell, level_keys(cell), strict=True)
        )

    codes, labels = pd.factorize(np.array([respelt(level) for level in column.levels.to_pylist()]))
    return column.recoded(codes, list(labels))


def _with_predictions(plans: list[Plan], weights: Floats | None) -> tuple[Plan, ...]:
    tested = [plan.column for plan in plans if plan.is_tested]
    if len(tested) > MAX_COLUMNS:
        return tuple(plans)
    left_out = [
        plan.column
        if len(plan.column.levels) <= MAX_LEVELS and plan.kind is Kind.CATEGORIES
        else bin_column(plan.column, plan.kind, _GROUPS_FOR_RELEVANCE, weights)
        for plan in plans
        if plan.use is Use.LEFT_OUT and plan.kind is not Kind.EMPTY
    ]
    predicted = predicted_columns(left_out, tested, weights)
    return tuple(replace(plan, predicts=predicted.get(plan.name, ())) for plan in plans)
