"""The distribution of LR over simulated data sets, recomputed as the sliders move."""

import streamlit as st

from marlr_core.dashboard.explore.panel import settings_panel
from marlr_core.dashboard.explore.views import show_view

st.title("Can data show that they are not missing at random?", anchor=False)
st.markdown(
    "Draw data sets from a known network, hide some values, and see whether the likelihood ratio "
    "LR notices how they were hidden."
)
controls, view = st.columns([3, 8], gap="large")
with controls, st.container(gap="xsmall"):
    settings = settings_panel()
with view:
    show_view(settings)
