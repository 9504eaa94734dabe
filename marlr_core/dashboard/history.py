"""Each page keeps its own address: Back restores it, and so does a return through the menu."""

from urllib.parse import urlencode

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_run_context import ScriptRunContext


def run_in_place(page: st.Page) -> None:
    """Run the page. A visitor who comes from another page gets nothing of that one's state."""
    context = get_script_run_ctx()
    assert context
    addresses: dict[str, str] = st.session_state.setdefault("page-addresses", {})
    if st.session_state.get("page-shown", page.title) != page.title:
        # The browser sends a link's parameters along with the last page's, which these leave out.
        asked = urlencode(st.query_params) or addresses.get(page.title, "")
        _restore(context, context.query_string if context.is_history_navigation else asked)
    st.session_state["page-shown"] = page.title
    addresses[page.title] = context.query_string  # In case the visitor leaves in mid-run.
    page.run()
    addresses[page.title] = context.query_string


def _restore(context: ScriptRunContext, query: str) -> None:
    """Set every bound widget from `query`, or else to its default.

    Streamlit has no call for this. On a change of page it drops the parameters whose names the
    last page used too, and fills them with that page's values.
    """
    context.is_history_navigation = True
    with context.session_state.query_params() as parameters:
        parameters.set_initial_query_params(query)
        parameters.populate_from_query_string(query)
        parameters.update()  # Sends them to the address bar.
