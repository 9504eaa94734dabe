"""The figures of Jaeger (2006), each recomputed live."""

import streamlit as st

from marlr_core.dashboard.controls import choice
from marlr_core.teaching.paper.views import VIEWS

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("The paper's figures, recomputed", anchor=False)
    view = choice(
        "Figure", list(VIEWS), "Figure 1", key="figure", label_visibility="collapsed", wrap=True
    )
VIEWS[view]()
