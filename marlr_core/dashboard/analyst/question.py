"""The lists from which the analyst chooses their number."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from marlr_core.dashboard.analyst.conditions import Levels, show_conditions, show_levels
from marlr_core.dashboard.analyst.visit import Visit
from marlr_core.dashboard.analyst.widgets import control, drawer, number, select, several
from marlr_core.diagnosis.diagnose import Diagnosis
from marlr_core.diagnosis.visits import schedule_of
from marlr_core.errors import InputError
from marlr_core.estimates.estimand import MAX_IMPUTATIONS, Estimand, Pairs, by_column
from marlr_core.estimates.target import Target
from marlr_core.table.table import Table

_MORE = "Subgroup and more"
_CONTROLS = ("placebo", "control", "usual care", "no")


def ask(visit: Visit, **changes: Any) -> None:
    if visit.choices.estimand:
        visit.choose(estimand=replace(visit.choices.estimand, **changes))


def suggest(visit: Visit, found: Diagnosis) -> None:
    """A first question, so that the step opens on a picture. It never replaces the analyst's."""
    if visit.choices.estimand or visit.view.get("has asked"):
        return
    table, schedule = found.table, schedule_of(found.table)
    names = [claim.column for claim in visit.choices.claims]
    if found.dropout and schedule:
        names += [schedule.measures[own.measure][-1] or "" for own in found.dropout.last_values]
    names += likely_outcomes(found)
    usable = [name for name in names if name in found.incomplete and name in _usable(table)]
    if usable:
        _set_outcome(visit, table, usable[0])
        if found.dropout and found.dropout.by not in (None, usable[0]):
            _set_by(visit, table, found.dropout.by)
            # A shift in both arms largely cancels, which would reassure too much.
            asked = visit.choices.estimand
            ask(visit, shift_in=asked.contrast[0] if asked and asked.contrast else None)


def likely_outcomes(found: Diagnosis) -> list[str]:
    """The incomplete columns, most missing first, but last those that few would report on."""

    def oddness(name: str) -> tuple[bool, bool, bool]:
        variable = found.table.rows[name]
        has_no_number = not variable.is_quantity and len(variable.levels) > 2
        is_mostly_missing = variable.missing.sum() > variable.recorded.sum()
        return not variable.is_informative, bool(is_mostly_missing), has_no_number

    return sorted((n for n in found.patterns.columns if n in found.incomplete), key=oddness)


def show_question(visit: Visit, table: Table) -> None:
    asked, usable = visit.choices.estimand, _usable(table)
    change = partial(_set_outcome, visit, table)
    select(visit, "Outcome", usable, asked and asked.outcome, change, empty="Choose a column")
    if asked is None:
        return
    outcome = table.rows.get(asked.outcome)
    if asked.event or (outcome and not outcome.is_quantity):
        _show_event(visit, table, asked)
    others = [name for name in usable if name not in asked.outcomes]
    change = partial(_set_by, visit, table)
    select(visit, "Compare by", others, asked.by, change, empty="Nothing: one mean or share")
    if asked.by is not None:
        _show_contrast(visit, table, asked)
    if asked.by is not None or asked.adjust:
        others = [name for name in others if name != asked.by]
        several(visit, "Adjust for", others, asked.adjust, lambda own: ask(visit, adjust=own))
    number(
        visit,
        "My conclusion tips at",
        asked.threshold,
        lambda value: ask(visit, threshold=value),
        placeholder="No effect" if asked.by else "A share, as 0.5" if asked.event else "A value",
    )
    if asked.among or asked.outcomes[1:]:
        visit.view.setdefault(_MORE, True)
    with (opened := drawer(visit, _MORE)):
        if opened.open:
            _show_more(visit, table, asked)


def _show_event(visit: Visit, table: Table, asked: Estimand) -> None:
    def change(levels: tuple[str, ...]) -> None:
        others = {c: own for c, own in _levels(visit, "event").items() if c != asked.outcome}
        if not levels and others:
            raise InputError("Keep a level of the outcome, or first take out the other columns.")
        _set_event(visit, {asked.outcome: list(levels)} | others)

    chosen, name = by_column(asked.event).get(asked.outcome, []), f"event {asked.outcome}"
    show_levels(visit, "The share where it is", table, asked.outcome, chosen, change, name=name)


def _show_contrast(visit: Visit, table: Table, asked: Estimand) -> None:
    by = table.rows.get(asked.by or "")
    if not (asked.contrast or (by and by.is_discrete)):
        return
    levels = by.labels if by and by.is_discrete else ()

    def change(place: int, level: str | None) -> None:
        now = visit.choices.estimand
        if level is None or now is None:
            ask(visit, contrast=None, shift_in=None)
            return
        pair = list(now.contrast or levels[:2])
        if pair[1 - place] == level:
            pair.reverse()
        pair[place] = level
        ask(visit, contrast=tuple(pair), shift_in=now.shift_in if now.shift_in in pair else None)

    with st.container(horizontal=True):
        for place, label in enumerate(["Group", "Minus group"]):
            value = asked.contrast and asked.contrast[place]
            empty = "None: a slope" if by and by.is_quantity else "Choose"
            select(visit, label, levels, value, partial(change, place), empty=empty)


def _show_more(visit: Visit, table: Table, asked: Estimand) -> None:
    show_conditions(
        visit,
        "Only cases chosen by",
        table,
        _usable(table),
        partial(_levels, visit, "among"),
        lambda levels: ask(visit, among=_pairs(levels)),
        name="among",
        empty="Nothing: all cases",
    )
    outcome = table.rows.get(asked.outcome)
    if asked.event:
        _show_joint_event(visit, table, asked)
    else:
        if outcome and outcome.is_discrete and outcome.is_quantity and asked.above is None:
            _show_event(visit, table, asked)
        number(visit, "Or the share above", asked.above, partial(_set_above, visit))
        limits = "..".join(f"{end:.12g}" for end in asked.limits or ())
        label, change = "The outcome's range, for bounds", partial(_set_limits, visit)
        control(visit, st.text_input, label, limits, change, placeholder="0..100")
    if asked.logistic or (asked.is_share and asked.by is not None):
        change = partial(_set_logistic, visit)
        control(visit, st.toggle, "Compare by the odds ratio", asked.logistic, change)
    exact = "An exact odds ratio" if asked.event else "An exact shift"
    number(visit, exact, asked.shift, lambda value: ask(visit, shift=value))
    sizes = {"min_value": 2, "max_value": MAX_IMPUTATIONS, "placeholder": "As many as needed"}
    number(visit, "Imputations", asked.m, lambda m: ask(visit, m=m), **sizes)


def _show_joint_event(visit: Visit, table: Table, asked: Estimand) -> None:
    def others() -> Levels:
        return {c: own for c, own in _levels(visit, "event").items() if c != asked.outcome}

    def change(levels: Levels) -> None:
        _set_event(visit, {asked.outcome: _levels(visit, "event")[asked.outcome], **levels})

    names = [n for n in table.names if table.rows[n].is_discrete and n != asked.outcome]
    name = f"joint {asked.outcome}"
    show_conditions(visit, "The share also depends on", table, names, others, change, name=name)


def _usable(table: Table) -> list[str]:
    return [n for n in table.names if table.rows[n].is_informative]


def _set_outcome(visit: Visit, table: Table, name: str | None) -> None:
    """What was said about the old outcome goes with it. The comparison and subgroup stay."""
    visit.view["has asked"], old = True, visit.choices.estimand
    if name is None:
        visit.choose(estimand=None)
        return
    variable = table.rows[name]
    if not variable.is_quantity and len(variable.levels) > 2:
        commonest = variable.labels[int(np.argmax(variable.cases(table.counts)))]
        asked = Estimand(name, ((name, commonest),))
    else:
        asked = Estimand(name, Target.of(table, Estimand(name)).estimand.event)
    if old:
        adjust = tuple(own for own in old.adjust if own != name)
        asked = replace(asked, adjust=adjust, among=old.among, m=old.m)
        if old.by != name:
            asked = replace(asked, by=old.by, contrast=old.contrast, shift_in=old.shift_in)
    visit.choose(estimand=asked)


def _set_by(visit: Visit, table: Table, name: str | None) -> None:
    if (old := visit.choices.estimand) is None:
        return
    contrast, variable = None, table.rows.get(name or "")
    if (
        variable
        and variable.is_discrete
        and (len(variable.levels) == 2 or not variable.is_quantity)
    ):
        # The two largest groups: the later less the earlier, as R takes them, or less a control.
        largest = sorted(np.argsort(-variable.cases(table.counts), kind="stable")[:2])
        earlier, later = (variable.labels[place] for place in largest)
        contrast = (earlier, later) if later.casefold() in _CONTROLS else (later, earlier)
    ask(
        visit,
        by=name,
        contrast=contrast,
        adjust=tuple(own for own in old.adjust if own != name and name is not None),
        logistic=old.logistic and name is not None,
        shift_in=None,
        threshold=None,
    )


def _set_event(visit: Visit, levels: Levels) -> None:
    event, old = _pairs(levels), visit.choices.estimand
    if old and bool(event) != bool(old.event):  # The shift and the threshold change their scale.
        ask(visit, shift=None, threshold=None, logistic=False, above=None, limits=None)
    ask(visit, event=event)


def _set_above(visit: Visit, value: float | None) -> None:
    if (old := visit.choices.estimand) and (value is None) != (old.above is None):
        ask(visit, threshold=None, logistic=False)
    ask(visit, above=value)


def _set_logistic(visit: Visit, is_on: bool) -> None:
    ask(visit, logistic=is_on, threshold=None)


def _set_limits(visit: Visit, text: str) -> None:
    try:
        ends = [float(end) for end in text.split("..")] if text.strip() else None
    except ValueError:
        raise InputError(f"Write the range as 0..100, not as {text!r}.") from None
    ask(visit, limits=Estimand.of("", limits=ends).limits)


def _levels(visit: Visit, part: str) -> Levels:
    return by_column(getattr(visit.choices.estimand, part, ()))


def _pairs(levels: Levels) -> Pairs:
    return tuple((column, level) for column, own in levels.items() for level in own)
