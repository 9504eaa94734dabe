"""Figures, and widgets whose values live in the URL under their keys.

Streamlit drops a URL value that is outside a widget's range or options, so these limits are also
the limits of the work that a link can ask for.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

import plotly.graph_objects as go
import streamlit as st

Number = TypeVar("Number", int, float)
Option = TypeVar("Option")

LARGEST_SEED = 999_999


def show(figure: go.Figure, key: str | None = None, *, alt: str | None = None, **more: Any) -> None:
    """Draw a figure across its container. `alt` describes it to a screen reader."""
    st.plotly_chart(figure, key=key, alt=alt, config={"displayModeBar": False}, **more)


def slider(
    label: str, low: Number, high: Number, default: Number, step: Number, *, key: str, **more: Any
) -> Number:
    value: Number = st.slider(label, low, high, default, step, key=key, bind="query-params", **more)
    return value


def stepped_slider(
    label: str, options: Sequence[Option], default: Option, *, key: str, **more: Any
) -> Option:
    """A slider over unevenly spaced values."""
    value: Option = st.select_slider(label, options, default, key=key, bind="query-params", **more)
    return value


def choice(
    label: str, options: Sequence[Option], default: Option, *, key: str, **more: Any
) -> Option:
    """A row of buttons, one of them always pressed. The URL holds the label shown."""
    value: Option = st.segmented_control(
        label, options, default=default, required=True, key=key, bind="query-params", **more
    )
    return value


def select(
    label: str, options: Sequence[Option], default: Option, *, key: str, **more: Any
) -> Option:
    """A drop-down list. The URL holds the label shown."""
    value: Option = st.selectbox(
        label, options, options.index(default), key=key, bind="query-params", **more
    )
    return value


def toggle(label: str, default: bool = False, *, key: str, **more: Any) -> bool:
    return st.toggle(label, default, key=key, bind="query-params", **more)


def seed_input(*, key: str = "seed") -> int:
    return st.number_input(
        "Seed",
        0,
        LARGEST_SEED,
        0,
        key=key,
        bind="query-params",
        help="The same seed gives the same random numbers.",
    )


def lower_to(highest: float, *, key: str) -> None:
    """Call before a widget whose top end can move: left alone, it would jump to its default."""
    moved = st.session_state.get(f"{key}-highest", highest) != highest
    st.session_state[f"{key}-highest"] = highest
    if moved and key in st.session_state:
        # Assigned even if unchanged, which makes Streamlit write the value to the URL.
        st.session_state[key] = min(st.session_state[key], highest)
