"""Results on a visitor's table, kept between reruns for that visitor alone."""

import weakref
from collections.abc import Callable
from typing import TypeVar

import streamlit as st

Result = TypeVar("Result")


def remembered(
    name: str, source: object, settings: object, compute: Callable[[], Result]
) -> Result:
    """The last result under `name`, if it came from this very `source` and equal `settings`.

    Streamlit's caches hash only a sample of a large frame, so they would confuse two uploads.
    """
    key = f"analyst remembered {name}"
    kept = st.session_state.get(key)
    if kept is None or kept[0]() is not source or kept[1] != settings:
        kept = st.session_state[key] = (weakref.ref(source), settings, compute())
    result: Result = kept[2]
    return result
