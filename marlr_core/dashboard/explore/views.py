"""The explore page's three views of one setting."""

import streamlit as st

from marlr_core.dashboard import controls
from marlr_core.dashboard.explore.histogram import show_histogram
from marlr_core.dashboard.explore.panel import pin_buttons, pinned_settings
from marlr_core.dashboard.explore.settings import Settings

_HISTOGRAM, _DATASET, _TEST = _VIEWS = ("Histogram", "One data set", "Test them all")


def show_view(settings: Settings) -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    with toolbar:
        view = controls.choice("View", _VIEWS, _HISTOGRAM, key="view", label_visibility="collapsed")
        st.space("stretch")
    # The other views load only when asked for, which keeps the first page quick.
    if view == _HISTOGRAM:
        with toolbar:
            pin_buttons(settings)
        show_histogram(settings, pinned_settings(), height=375, on_pick=_open_dataset)
    elif view == _DATASET:
        from marlr_core.dashboard.explore.dataset import download_button, show_dataset

        show_dataset(settings)
        with toolbar:
            download_button(settings)
    else:
        from marlr_core.dashboard.explore.rejections import show_rejections

        shares = st.empty()  # At once, or the last settings' shares would stay until the end.
        values, mcar = show_histogram(settings, None, height=235, on_pick=_open_dataset)
        with shares.container():
            show_rejections(settings, values, mcar)


def _open_dataset(index: int) -> None:
    st.session_state.update(view=_DATASET, dataset=index)
    st.query_params["dataset"] = str(index)  # Streamlit writes only a widget that it has drawn.
