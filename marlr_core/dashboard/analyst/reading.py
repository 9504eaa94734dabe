"""The controls for how the file is read."""

import streamlit as st

from marlr_core.dashboard.analyst.upload import Visit
from marlr_core.reading.files import Contents, ReadOptions

_HEADERS = {"Automatic": None, "Names": True, "Data": False}
_DECIMALS = {"Automatic": None, "Point": ".", "Comma": ","}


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


def show_layout_controls(visit: Visit, table: Contents | None) -> None:
    if table is not None:
        visit.sheet_names = table.sheet_names
    with st.container(horizontal=True, gap="large"):
        for label, options, name in [
            ("The first row holds", list(_HEADERS), "header"),
            ("Decimal mark", list(_DECIMALS), "decimal"),
        ]:
            st.segmented_control(
                label,
                options,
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
