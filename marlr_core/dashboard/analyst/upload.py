"""The visitor's file. It lives in their session, in memory only."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from marlr_core.analysis.examples import EXAMPLES, Example, example_source
from marlr_core.analysis.pipeline import Source
from marlr_core.dashboard.text import literal
from marlr_core.reading.sheet import MAX_BYTES

# The sections start the keys of all that they keep about a file with this.
_ABOUT_THE_FILE = "analyst "


@dataclass(eq=False)
class Visit:
    """One file, and what is decided about it. Widgets put `token` in their keys to start afresh.

    `decisions` says for a (column, value) whether it is missing, against the default.
    """

    source: Source
    example: Example | None = None
    token: str = field(default_factory=lambda: uuid4().hex)
    decisions: dict[tuple[str, str], bool] = field(default_factory=dict)
    sheet_names: tuple[str, ...] = ()


def keep_uploads_in_memory() -> None:
    """The web server would move an upload of over 1 MB to a temporary file while it arrives."""
    MultiPartParser.spool_max_size = 0  # No limit: Streamlit itself stops at the largest upload.


def choose_file() -> Visit | None:
    keep_uploads_in_memory()
    state = st.session_state
    if "visit" not in state and st.query_params.get("example") in EXAMPLES:
        _open_example(st.query_params["example"])
    visit: Visit | None = state.get("visit")
    slot = st.empty()  # Clears the examples at once, and not only when the first test has ended.
    if visit is None:
        with slot.container():
            _show_choice()
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        title = visit.example.title if visit.example else visit.source.name
        st.markdown(f":material/table: **{literal(title)}**", width="content")
        st.button(
            "Choose another file",
            on_click=_begin,
            args=[None],
            type="tertiary",
            icon=":material/close:",
        )
    if visit.example:
        st.caption(literal(f"{visit.example.story} {visit.example.credit}"))
    return visit


def _show_choice() -> None:
    st.markdown(
        "Multiple imputation, maximum likelihood and most other methods assume that values are "
        "**missing at random** (MAR). Upload a table to see whether your data contradict that, "
        "and whether it matters for your result."
    )
    st.file_uploader(
        "CSV or other delimited text, Excel, Parquet, SPSS or Stata",
        key="table upload",
        on_change=_open_upload,
        max_upload_size=MAX_BYTES >> 20,
    )
    st.caption("Your file stays in the server's memory. No other visitor can see it.")
    st.subheader("Or try an example")
    examples = list(EXAMPLES.items())
    for start in range(0, len(examples), 3):
        for column, (key, example) in zip(
            st.columns(3, border=True), examples[start:], strict=False
        ):
            column.button(example.title, on_click=_open_example, args=[key], width="stretch")
            column.caption(literal(example.story))


def _open_upload() -> None:
    if upload := st.session_state["table upload"]:
        _begin(Visit(Source(upload.name, upload.getvalue())))
        context = get_script_run_ctx()
        if context and isinstance(files := context.uploaded_file_mgr, MemoryUploadedFileManager):
            files.remove_file(context.session_id, upload.file_id)  # Or each stays all the visit.


def _open_example(key: str) -> None:
    _begin(Visit(example_source(key, st.query_params), EXAMPLES[key]))
    st.query_params["example"] = key


def _begin(visit: Visit | None) -> None:
    state = st.session_state
    for key in [key for key in state if str(key).startswith(_ABOUT_THE_FILE)]:
        del state[key]
    st.query_params.pop("example", None)
    state["visit"] = visit
