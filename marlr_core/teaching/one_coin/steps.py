"""Lesson 1: hiding tosses is harmless until the face decides which are hidden."""

from math import isclose

import streamlit as st

from marlr_core.dashboard import controls
from marlr_core.dashboard.text import coloured
from marlr_core.teaching.one_coin import figures, model
from marlr_core.teaching.one_coin.model import Coin, Tosses
from marlr_core.teaching.one_coin.tray import MOST_COINS, coin_tray
from marlr_core.teaching.shared.drawing import ESTIMATE, HIDDEN, PHI, PSI, SEEN
from marlr_core.teaching.shared.frame import (
    Prediction,
    ask,
    chance,
    conclude,
    formula,
    fraction,
    move_button,
    number,
    stage,
    strong,
    tint,
)

MOST_TOSSES = 100_000
_PHI, _PHI_HAT = tint(r"\phi", PHI), tint(r"\hat\phi", ESTIMATE)
_PSI, _PSI_H, _PSI_T = (tint(psi, PSI) for psi in (r"\psi", r"\psi_H", r"\psi_T"))


def _add_tosses(count: int) -> None:
    st.session_state.tosses = min(MOST_TOSSES, st.session_state.tosses + count)


def _experiment(*, one_chance: bool = False) -> tuple[Coin, Tosses]:
    """The controls that all steps share, and the tosses that they give."""
    with st.container(horizontal=True, gap="xsmall"):
        for count in (1, 10, 1000):
            label = f"Toss {count:,}" if count == 1 else f"{count:,}"
            st.button(label, on_click=_add_tosses, args=(count,), type="primary")
        move_button("Clear", {"tosses": 0})
    heads = chance("**φ**: chance of heads", PHI, 0.5, key="phi")
    if one_chance:
        see_heads = see_tails = chance("**ψ**: chance that a toss is seen", PSI, 0.8, key="see")
    else:
        see_heads = chance("$ψ_H$: chance that a head is seen", PSI, 0.8, key="see_heads")
        see_tails = chance("$ψ_T$: chance that a tail is seen", PSI, 0.8, key="see_tails")
    with st.container(horizontal=True):
        count = st.number_input("Tosses", 0, MOST_TOSSES, 40, key="tosses", bind="query-params")
        seed = controls.seed_input()
    coin = Coin(heads, see_heads, see_tails)
    return coin, model.toss(coin, count, seed)


def toss() -> None:
    ask(
        Prediction(
            "Hide a random half of 10,000 tosses. The share of heads in the rest will",
            ("fall", "stay near φ", "rise"),
            "stay near φ",
            "Holes that ignore the face leave a smaller but fair sample. That is **MCAR**.",
            {"tosses": 10_000, "see_heads": 0.5, "see_tails": 0.5},
        ),
        key="toss",
    )
    left, right = stage()
    with left:
        _, tosses = _experiment()
        uncovered = controls.toggle("Uncover the hidden coins", key="uncover")
    tally = tosses.tally
    with right:
        st.html(coin_tray(tosses, uncovered=uncovered))
        heads, tails = tint(tally.heads, SEEN), tint(tally.tails, SEEN)
        formula(
            f"{_PHI_HAT} = {fraction('H', 'H + T')} = {fraction(heads, f'{heads} + {tails}')}"
            f" = {tint(number(tally.estimate), ESTIMATE)}"
        )
        if not tally.total:
            conclude("No tosses yet. Toss the coin.")
            return
        hidden = coloured(f"**{tally.hidden:,}** hidden", HIDDEN)
        sentence = f"Tosses: {tally.total:,}, with {hidden}. " + (
            f"Heads are {strong(tally.estimate, ESTIMATE)} of those seen"
            if tally.seen
            else "Nothing is seen, so there is no estimate"
        )
        if uncovered:
            sentence += f"; of all tosses they are **{tosses.heads.mean():.3f}**"
        latest = f" The latest {MOST_COINS:,} are drawn." if tally.total > MOST_COINS else ""
        conclude(f"{sentence}.{latest}")


def converge() -> None:
    ask(
        Prediction(
            "Now let heads hide more often than tails. Will 10,000 tosses find φ?",
            ("yes", "no"),
            "no",
            "The face decides what is hidden (**MNAR**). More tosses cure noise, but not bias.",
            {"tosses": 10_000, "phi": 0.5, "see_heads": 0.3, "see_tails": 0.9},
        ),
        key="converge",
    )
    left, right = stage()
    with left:
        coin, tosses = _experiment()
    with right:
        controls.show(figures.convergence_figure(coin, tosses), "picture", alt="Running estimate")
        heads = f"{tint(f'{coin.heads:g}', PHI)} \\cdot {tint(f'{coin.see_heads:g}', PSI)}"
        tails = f"{tint(f'{1 - coin.heads:g}', PHI)} \\cdot {tint(f'{coin.see_tails:g}', PSI)}"
        general = fraction(_PHI + _PSI_H, f"{_PHI}{_PSI_H} + (1 - {_PHI}){_PSI_T}")
        formula(
            f"{_PHI_HAT} \\to {general} = {fraction(heads, f'{heads} + {tails}')}"
            f" = {tint(number(coin.limit), ESTIMATE)}"
        )
        conclude(_destination(coin))


def _destination(coin: Coin) -> str:
    if coin.limit is None:
        return "No toss can ever be seen, so there is nothing to estimate from."
    settles = f"the estimate settles on {strong(coin.limit, ESTIMATE)}"
    if coin.is_mcar:
        return f"Both faces are seen equally often (MCAR), so {settles}, the true φ."
    if isclose(coin.limit, coin.heads):
        return f"This coin only ever shows one face, so {settles}, the true φ."
    return f"One face hides more (MNAR): {settles}, but φ is {strong(coin.heads, PHI)}."


def peak() -> None:
    ask(
        Prediction(
            "Hide far more tosses, heads and tails alike. The likelihood's peak will move",
            ("sideways", "down", "both ways"),
            "down",
            "The count of holes enters only ψ's factor. Any sideways shift is sampling noise.",
            {"see": 0.3, "tosses": 10_000},
        ),
        key="peak",
    )
    left, right = stage()
    with left:
        coin, tosses = _experiment(one_chance=True)
    tally = tosses.tally
    with right:
        controls.show(figures.peak_figure(coin, tally), "picture", alt="Likelihood with one peak")
        about_heads = rf"\phi^{{{tally.heads}}} (1-\phi)^{{{tally.tails}}}"
        about_holes = rf"\psi^{{{tally.seen}}} (1-\psi)^{{{tint(tally.hidden, HIDDEN)}}}"
        formula(rf"L = {tint(about_heads, PHI)} \times {tint(about_holes, PSI)}")
        conclude(
            f"Under MCAR the likelihood factors: the best φ is {strong(tally.estimate, ESTIMATE)}"
            f" whatever ψ is, and the best ψ is {strong(tally.seen_share, PSI)} whatever φ is."
            if tally.seen
            else "With no toss seen, every φ is as likely as any other: there is no peak."
        )


def ridge() -> None:
    ask(
        Prediction(
            "Without MCAR, holes stretch the peak into a ridge. What makes a ridge short?",
            ("more tosses", "fewer holes"),
            "fewer holes",
            "The ridge spans the share of hidden tosses, however many tosses there are.",
            {"see_heads": 0.9, "see_tails": 0.9, "tosses": 10_000},
        ),
        key="ridge",
    )
    left, right = stage()
    with left:
        coin, tosses = _experiment()
    tally = tosses.tally
    low, high = tally.bounds
    with right:
        controls.show(figures.ridge_figure(coin, tally), "picture", alt="Likelihood with a ridge")
        head, tail = _PHI + _PSI_H, f"(1-{_PHI}){_PSI_T}"
        formula(
            rf"L = [{head}]^{{{tally.heads}}} \times [{tail}]^{{{tally.tails}}}"
            rf" \times [1 - {head} - {tail}]^{{{tint(tally.hidden, HIDDEN)}}}"
        )
        if not tally.total:
            conclude("With no tosses, every φ and ψ fits equally well.")
        elif not tally.hidden:
            conclude(f"Nothing is hidden, so there is one peak, at φ = {strong(low, ESTIMATE)}.")
        else:
            conclude(
                f"φ and ψ no longer separate. Every φ from {strong(low, HIDDEN)} to"
                f" {strong(high, HIDDEN)} fits equally well."
            )


def bounds() -> None:
    ask(
        Prediction(
            "Half of 10,000 tosses are hidden. Assuming nothing, how wide is the range for φ?",
            ("0.02", "0.25", "0.5"),
            "0.5",
            "Each hidden toss could be either face, so the width is the share hidden.",
            {"see_heads": 0.5, "see_tails": 0.5, "tosses": 10_000},
        ),
        key="bounds",
    )
    left, right = stage()
    with left:
        supposed = chance("Supposed heads among the hidden", ESTIMATE, 0.5, key="suppose")
        coin, tosses = _experiment()
    tally = tosses.tally
    low, high = tally.bounds
    with right:
        controls.show(figures.bounds_figure(coin, tally, supposed), "picture", alt="The bounds")
        if not tally.total:
            conclude("With no tosses, φ could be anything from 0 to 1.")
            return
        heads, hidden = tint(tally.heads, SEEN), tint(tally.hidden, HIDDEN)
        formula(
            rf"{fraction(heads, tally.total)} \le \text{{share of heads}}"
            rf" \le {fraction(f'{heads} + {hidden}', tally.total)}"
        )
        conclude(
            f"Heads are certainly between {strong(low, HIDDEN)} and {strong(high, HIDDEN)} of these"
            f" tosses; you suppose {strong(tally.completed(supposed), ESTIMATE)}. φ is in the same"
            " range, give or take sampling noise."
            if tally.hidden
            else f"Nothing is hidden, so heads are exactly {strong(low, HIDDEN)} of these tosses."
            " Only sampling noise parts that from φ."
        )
