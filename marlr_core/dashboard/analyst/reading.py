"""The controls for reading the file, and for which values are missing."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
import streamlit as st

from marlr_core.analysis.suspects import Suspect
from marlr_core.dashboard.analyst.upload import Visit
from marlr_core.dashboard.text import literal
from marlr_core.data.cells import level_keys
from marlr_core.data.reading import ReadOptions, Table
from marlr_core.data.sheet import quoted

_HEADERS = {"Automatic": None, "Names": True, "Data": False}
_DECIMALS = {"Automatic": None, "Point": ".", "Comma": ","}
_MOST_SUSPECTS = 8


def read_options(visit: Visit) -> ReadOptions:
    """The options as the controls stand. These are drawn later, as some need the table."""
    state = st.session_state
    decided = sorted(visit.decisions.items())
    return ReadOptions(
        missing_in=tuple(pair for pair, is_missing in decided if is_missing),
        keep_in=tuple(pair for pair, is_missing in decided if not is_missing),
        keep_case=tuple(state.get(column_key(visit, "keep case"), ())),
        header=_HEADERS[state.get(f"header {visit.token}", "Automatic")],
        decimal=_DECIMALS[state.get(f"decimal {visit.token}", "Automatic")],
        sheet=state.get(f"sheet {visit.token}"),
    )


def column_key(visit: Visit, name: str) -> str:
    """The key of a widget that names columns. Another sheet or header has other columns."""
    layout = [st.session_state.get(f"{part} {visit.token}") for part in ("sheet", "header")]
    return f"{name} {visit.token} {layout[0]} {layout[1] or 'Automatic'}"


def show_layout_controls(visit: Visit, table: Table | None) -> None:
    if table is not None:
        visit.sheet_names = table.sheet_names
    with st.container(horizontal=True, gap="large"):
        for label, options, name in [
            ("The first row holds", _HEADERS, "header"),
            ("Decimal mark", _DECIMALS, "decimal"),
        ]:
            st.segmented_control(
                label,
                list(options),
                default="Automatic",
                required=True,
                key=f"{name} {visit.token}",
                on_change=visit.decisions.clear if name == "header" else None,
                persist_state="session",
            )
        if len(visit.sheet_names) > 1:
            st.selectbox(
                "Sheet",
                visit.sheet_names,
                index=None,
                placeholder="The first with a table",
                key=f"sheet {visit.token}",
                on_change=visit.decisions.clear,
                persist_state="session",
            )
    if table is not None:
        key = column_key(visit, "keep case")
        st.multiselect(
            "Keep upper and lower case apart in", table.names, key=key, persist_state="session"
        )


def show_missing_controls(visit: Visit, table: Table, suspects: Sequence[Suspect]) -> None:
    """For each doubtful value, the columns in which it means missing."""
    doubts = {suspect.value: suspect.doubt for suspect in suspects}
    markers = dict.fromkeys(marker for column in table.columns for marker in column.markers)
    slot = st.container()
    added = st.multiselect(
        "Decide on another value",
        [marker or "(blank)" for marker in markers],
        placeholder="Type a code that means missing, or pick a marker to keep as a level",
        accept_new_options=True,
        select_all=False,
        key=f"other values {visit.token}",
        persist_state="session",
    )
    values = [*list(doubts)[:_MOST_SUSPECTS], *(value for _, value in visit.decisions)]
    values += ["" if value == "(blank)" else value for value in added]
    with slot:
        keys = level_keys(values) if values else []
        for key, value in sorted(dict(zip(keys[::-1], values[::-1], strict=True)).items()):
            _decide(visit, table, value, key, doubts.get(value))
        if rest := list(doubts)[_MOST_SUSPECTS:]:
            st.caption(literal(f"These may be codes too: {quoted(rest, 20)}."))


def _decide(visit: Visit, table: Table, value: str, key: str, doubt: str | None) -> None:
    spellings = pa.array([key, value.lower() if len(value) > 1 else value, value or "(blank)"])
    missing = [c.name for c in table.columns if c.markers and key in level_keys(list(c.markers))]
    holding = [
        column.name
        for column in table.columns
        if column.name in missing
        or pc.is_in(column.levels, spellings).true_count
        or (len(value) > 1 and pc.is_in(pc.utf8_lower(column.levels), spellings).true_count)
    ]
    shown = literal(quoted([value])) if value else "A blank"
    if not holding:
        st.caption(f"{shown} occurs in no column.")
        return
    widget = column_key(visit, f"missing {key}")

    decided = {pair[0]: pair for pair in visit.decisions if level_keys(pair[1:]) == [key]}
    by_default = set(missing) ^ set(decided)

    def record() -> None:
        for name in holding:
            visit.decisions.pop(decided.get(name, (name, value)), None)
            visit.decisions.pop((name, value), None)
        for name in by_default ^ set(st.session_state[widget]):
            visit.decisions[name, value] = name not in by_default

    st.multiselect(
        f"{shown} means missing in",
        holding,
        missing,
        placeholder=f"No column yet. It occurs in {quoted(holding, 4)}",
        help=f"It {doubt}." if doubt else None,
        key=widget,
        on_change=record,
    )
