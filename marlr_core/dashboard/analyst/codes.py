"""The controls for which values mean missing, column by column."""

from collections.abc import Sequence

import streamlit as st

from marlr_core.dashboard.analyst.memory import remembered
from marlr_core.dashboard.analyst.reading import column_key
from marlr_core.dashboard.analyst.upload import Visit
from marlr_core.dashboard.text import literal
from marlr_core.phrases import quoted
from marlr_core.reading.cells import BLANK, level_keys
from marlr_core.reading.files import Contents
from marlr_core.reading.suspects import Suspect

_MOST_SUSPECTS = 8


def show_missing_controls(visit: Visit, table: Contents, suspects: Sequence[Suspect]) -> None:
    """A suspect is offered for its own columns only: 9 is a code in one, an age in another."""
    slot = st.container()
    markers = dict.fromkeys(marker for column in table.columns for marker in column.markers)
    picked = st.multiselect(
        "Decide on another value",
        [marker or BLANK for marker in markers],
        placeholder="Type a code that means missing, or pick a marker to keep as a level",
        accept_new_options=True,
        select_all=False,
        key=f"other values {visit.token}",
        persist_state="session",
    )
    added = ["" if value == BLANK else value for value in picked]
    doubted = list(dict.fromkeys(suspect.value for suspect in suspects))
    values = [*added, *(value for _, value in visit.decisions), *doubted[:_MOST_SUSPECTS]]
    spellings = list({*values, *doubted, *markers})
    keys = dict(zip(spellings, level_keys(spellings), strict=True))
    with slot:
        for key, value in sorted({keys[value]: value for value in values}.items()):
            alike = {spelling for spelling in spellings if keys[spelling] == key}
            offered = {suspect.column for suspect in suspects if suspect.value in alike}
            if alike.intersection(added):
                offered |= _columns_with(table, value)
            _decide(visit, table, value, alike, offered, column_key(visit, f"missing {key}"))
        if rest := doubted[_MOST_SUSPECTS:]:
            st.caption(literal(f"These may be codes too: {quoted(rest, 20)}."))


def _decide(
    visit: Visit, table: Contents, value: str, alike: set[str], offered: set[str], widget: str
) -> None:
    """`alike` holds the value's spellings, such as -9 and -9.0."""
    missing = [column.name for column in table.columns if alike.intersection(column.markers)]
    decided = {name for name, spelling in visit.decisions if spelling in alike}
    by_default = set(missing) ^ decided
    options = [name for name in table.names if name in offered or name in (*missing, *decided)]
    shown = literal(quoted([value])) if value else "A blank"
    if not options:
        st.caption(f"{shown} occurs in no column.")
        return

    def record() -> None:
        for pair in [pair for pair in visit.decisions if pair[1] in alike]:
            del visit.decisions[pair]
        for name in by_default ^ set(st.session_state[widget]):
            visit.decisions[name, value] = name not in by_default

    st.multiselect(
        f"{shown} means missing in",
        options,
        missing,
        placeholder=f"No column yet. Consider {quoted(options, 4)}",
        key=widget,
        on_change=record,
    )


def _columns_with(table: Contents, value: str) -> set[str]:
    def search() -> set[str]:
        return {column.name for column in table.columns if column.has_level(value)}

    return remembered(f"columns with {value}", table, None, search)
