"""The controls for the columns' parts in the test, and the table that shows them."""

import streamlit as st

from marlr_core.analysis import summary
from marlr_core.analysis.choices import ColumnChoices
from marlr_core.analysis.preparation import Prepared
from marlr_core.dashboard.analyst.reading import column_key
from marlr_core.dashboard.analyst.upload import Visit
from marlr_core.dashboard.text import literal
from marlr_core.reading.files import Contents
from marlr_core.table.observations import MAX_LEVELS

_ROWS_SHOWN = 200
_ROWS_WITHOUT_SCROLLING = 16


def choose_columns(visit: Visit, table: Contents) -> ColumnChoices:
    """Raises `InputError`, after drawing the controls, if a column is given two uses."""

    def some(label: str, placeholder: str) -> tuple[str, ...]:
        key = column_key(visit, label)
        return tuple(
            st.multiselect(
                label, table.names, placeholder=placeholder, key=key, persist_state="session"
            )
        )

    def number_of_bins(label: str) -> int:
        key = column_key(visit, label)
        default = ColumnChoices().bins
        return st.number_input(label, 2, MAX_LEVELS, default, key=key, persist_state="session")

    left, right = st.columns(2, gap="large")
    with left:
        only = some("Test only", "All that suit")
        leave_out = some("Leave out", "Only identifiers, text, dates and constants")
        as_levels = some("Test as they are, with no bins", "Only categories")
    with right:
        sources = {"Automatic": None, "None: a row is one case": None} | {
            f"Column {column.name}": column.name for column in table.columns if column.is_numeric
        }
        key = column_key(visit, "counts")
        counts = st.selectbox("Counts of cases", list(sources), key=key, persist_state="session")
        bins = number_of_bins("Bins for continuous columns")
        binned = some("Test in bins of their own", "None")
        bins_in = tuple((name, number_of_bins(f"Bins of {literal(name)}")) for name in binned)
    return ColumnChoices(
        counts=sources[counts],
        find_counts=not counts.startswith("None"),
        bins=bins,
        bins_in=bins_in,
        as_levels=as_levels,
        leave_out=leave_out,
        only=only,
    )


def show_columns(prepared: Prepared, cautions: list[str]) -> None:
    show_list(cautions)
    rows = summary.column_table(prepared, _ROWS_SHOWN)
    fits = len(rows) <= _ROWS_WITHOUT_SCROLLING
    st.table(
        rows.map(literal), hide_index=True, height="content" if fits else 440, border="horizontal"
    )
    if more := len(prepared.plans) - len(rows):
        st.caption(f"The report lists the other {more:,} columns.")
    if recodes := summary.recodes(prepared):
        with st.expander(f"Every recode ({len(recodes)})", expanded=len(recodes) <= 6):
            show_list(recodes)


def show_list(sentences: list[str]) -> None:
    if sentences:
        st.markdown("\n".join(f"- {literal(sentence)}" for sentence in sentences))
