"""The section in which the analyst states a model."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from marlr_core.dashboard.controls import show
from marlr_core.dashboard.text import literal
from marlr_core.errors import InputError
from marlr_core.figures.graph import graph_figure
from marlr_core.networks.files import MAX_MEGABYTES, SUFFIXES
from marlr_core.networks.model_string import to_model_string
from marlr_core.networks.models import Model, model_from_file, parse_model
from marlr_core.networks.network import Structure

_WAYS = {
    "auto": ("Automatic", "Describes the gaps. Testing MAR takes a model that you state."),
    "independent": ("Independent", "No column says anything about any other."),
    "naive-bayes": ("Naive Bayes", "One column explains every link among the others."),
    "tree": ("Tree", "Each column depends on one other, chosen from the data."),
    "learned": ("Learned", "The links are chosen from the data, incomplete rows included."),
    "saturated": ("Saturated", "Anything may depend on anything. MAR then can't be tested."),
    "edges": ("Draw edges", "Add a row for each direct link. Those you leave out are your claim."),
    "stated": (
        "Model string",
        "Each column in brackets, parents after a bar: `[A][B|A][C|A:B]`.",
    ),
    "file": ("Network file", "BIF, XMLBIF, NET or XDSL. Its graph and levels are used."),
}


def choose_model(columns: Sequence[str], suggested: str = "auto") -> Model:
    """Draw the section and return the choice, whose `name` is its `--model` argument.

    Raises `InputError`, after drawing the controls, while the choice can't be used.
    """
    names, default = tuple(columns), parse_model(suggested)

    way = st.pills(
        "What do you believe about how the columns depend on each other?",
        list(_WAYS),
        default=default.kind,
        required=True,
        format_func=lambda way: _WAYS[way][0],
        key=f"analyst model kind {default.name}",
        persist_state="session",
    )
    st.caption(_WAYS[way][1])
    if way not in ("naive-bayes", "edges", "stated", "file"):
        return parse_model(way)
    controls, drawing = st.columns([2, 3])
    with controls:
        if way == "naive-bayes":
            model = _naive_bayes(names, default)
        elif way == "edges":
            model = _from_edge_table(names, default)
        elif way == "stated":
            model = _from_text(names, default)
        else:
            model = _from_file()
    if structure := model.fixed_structure(names):
        with drawing:
            figure = graph_figure(structure.names, structure.edges)
            show(figure, "stated graph", alt="The graph of the stated model")
    return model


def _naive_bayes(names: tuple[str, ...], default: Model) -> Model:
    choices = [f"naive-bayes:{name}" for name in names]
    chosen = st.selectbox(
        "The column that explains the others",
        names,
        choices.index(default.name) if default.name in choices else 0,
        key=f"analyst model root {default.name}",
        persist_state="session",
    )
    return Model("naive-bayes", None, None, choices[names.index(chosen)])


def _from_edge_table(names: tuple[str, ...], default: Model) -> Model:
    state, kept = st.session_state, f"analyst model edges {default.name}"
    editor = f"analyst model editor {hash((names, default.name))}"
    # The editor holds changes to the rows that it opened with, and forgets them when hidden.
    if editor not in state:
        stated = default.structure.edges if default.structure else ()
        state[f"{editor} rows"] = state.get(kept, stated)
    opening = [edge for edge in state[f"{editor} rows"] if set(edge) <= set(names)]
    set_aside = [edge for edge in state[f"{editor} rows"] if not set(edge) <= set(names)]
    column = st.column_config.SelectboxColumn(options=list(names), width="small")
    rows = st.data_editor(
        pd.DataFrame([*opening, (None, None)], columns=["From", "To"], dtype="str"),
        column_config={"From": column, "To": column},
        num_rows="dynamic",
        hide_index=True,
        placeholder="Choose a column",
        key=editor,
        alt="The model's edges",
    )
    edges = [(str(parent), str(child)) for parent, child in rows.dropna().itertuples(index=False)]
    state[kept] = [*edges, *set_aside]
    if len(edges) < len(rows.dropna(how="all")):
        st.caption("A row counts once both of its ends are filled in.")
    if set_aside:
        listed = ", ".join(f"{parent} → {child}" for parent, child in set_aside)
        st.caption(f"Set aside, as a column is not in the test: {literal(listed)}")
    return parse_model(to_model_string(Structure.from_edges(names, edges)))


def _from_text(names: tuple[str, ...], default: Model) -> Model:
    stated = default.kind == "stated"
    text = st.text_area(
        "Model string",
        default.name if stated else to_model_string(Structure.from_edges(names, [])),
        height=140,
        key=f"analyst model string {default.name}",
        persist_state="session",
        help="The name of a bundled network, such as `asia`, also works.",
    )
    return parse_model(text)


def _from_file() -> Model:
    state = st.session_state

    def keep_upload() -> None:  # An uploader comes back empty after a page switch.
        upload = state["analyst model upload"]
        state["analyst model file"] = upload and (upload.getvalue(), upload.name)

    upload = st.file_uploader(
        "Network file",
        list(SUFFIXES),
        key="analyst model upload",
        on_change=keep_upload,
        max_upload_size=MAX_MEGABYTES,
    )
    if not state.get("analyst model file"):
        raise InputError("Upload a network file, or choose another way to state the model.")
    data, filename = state["analyst model file"]
    if upload is None:
        st.caption(f"Using {literal(filename)}")
    return model_from_file(data, filename)
