"""Results on a visitor's table, kept between reruns for that visitor alone."""

import weakref
from collections.abc import Callable
from typing import TypeVar

import pandas as pd
import streamlit as st

Result = TypeVar("Result")


def remembered(
    name: str, frame: pd.DataFrame, settings: object, compute: Callable[[], Result]
) -> Result:
    """The last result under `name`, if it came from this very frame and equal `settings`.

    Streamlit's caches hash only a sample of a large frame, so they would confuse two uploads.
    """
    key = f"remembered {name}"
    kept = st.session_state.get(key)
    if kept is None or kept[0]() is not frame or kept[1] != settings:
        kept = st.session_state[key] = (weakref.ref(frame), settings, compute())
    result: Result = kept[2]
    return result
