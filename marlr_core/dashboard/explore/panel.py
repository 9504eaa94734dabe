"""The explore page's controls."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from marlr_core.dashboard import controls
from marlr_core.dashboard.controls import Number
from marlr_core.dashboard.explore import settings as limits
from marlr_core.dashboard.explore.settings import Settings
from marlr_core.networks.bundled import BUNDLED


def settings_panel() -> Settings:
    mechanism = controls.choice(
        "How values go missing",
        limits.MECHANISMS,
        "Not MAR",
        key="holes",
        width="stretch",
        help="**MCAR:** by pure chance. **MAR:** depending on other values that were recorded. "
        "**Not MAR:** depending on the missing value itself, as in the paper.",
    )
    st.space("xxsmall")
    # σ stands first, but its range depends on μ, and μ's on the network.
    sigma_slot, sliders, last_row = (st.container(gap="xsmall") for _ in range(3))
    network_slot, more_slot = last_row.columns([3, 2], vertical_alignment="bottom")
    with network_slot:
        network = controls.select("Network", BUNDLED, "asia", key="network", format_func=str.title)
    with sliders:
        mu = _capped_slider(
            "**μ** · share of values missing",
            limits.mu_options(network),
            0.1,
            key="mu",
            help="The mean chance that a value is missing.",
        )
        mixtures = controls.slider(
            "**l** · mechanisms mixed",
            1,
            limits.MAX_MIXTURES,
            1,
            1,
            key="l",
            disabled=mechanism == "MCAR",
            help="Each data set is made of l parts, each with a random mechanism of its own. "
            "The more there are, the more their effects cancel.",
        )
        cases = limits.case_options(network)
        n = _capped_slider("**N** · cases in a data set", cases, 5000, key="N")
        datasets = controls.stepped_slider("Data sets", limits.DATASETS, 100, key="datasets")
    with sigma_slot:
        sigma = _capped_slider(
            "**σ** · how far from pure chance",
            limits.sigma_options(mu),
            0.05,
            key="sigma",
            disabled=mechanism == "MCAR",
            help="The variance of the chances of being missing. At 0 they all equal μ, which is "
            "MCAR. It must stay below μ(1 − μ), where every chance is 0 or 1.",
        )
    with more_slot.popover("More", width="stretch"):
        seed = controls.seed_input()
        max_parents = controls.slider(
            "Most extra parents of an observation node", 0, limits.MAX_PARENTS, 2, 1, key="parents"
        )
    return Settings(network, mechanism, sigma, mu, mixtures, n, datasets, max_parents, seed)


def pinned_settings() -> Settings | None:
    return Settings.from_text(st.query_params.get("pin", ""))


def pin_buttons(settings: Settings) -> None:
    st.button(
        "Pin to compare",
        icon=":material/keep:",
        disabled=settings == pinned_settings(),
        on_click=lambda: st.query_params.update(pin=settings.to_text()),
    )
    if pinned_settings():
        st.button("Unpin", icon=":material/keep_off:", on_click=_unpin)


def _unpin() -> None:
    st.query_params.pop("pin", None)


def _capped_slider(
    label: str, options: Sequence[Number], default: Number, *, key: str, **more: Any
) -> Number:
    """A slider whose top end depends on another control.

    It is a stepped one, since a plain slider loses its place in the URL when its range changes.
    """
    controls.lower_to(options[-1], key=key)
    default = min(default, options[-1])
    return controls.stepped_slider(
        label, options, default, key=key, format_func="{:g}".format, **more
    )
