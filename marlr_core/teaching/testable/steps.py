"""Lesson 5: MAR alone can't be tested, MAR with a model can, and the model may be at fault."""

import numpy as np
import streamlit as st

from marlr_core.arrays import Floats
from marlr_core.dashboard import controls
from marlr_core.dashboard.text import coloured
from marlr_core.figures import theme
from marlr_core.teaching.shared.drawing import HIDDEN, PHI, SEEN
from marlr_core.teaching.shared.frame import (
    Prediction,
    ask,
    chance,
    conclude,
    formula,
    fraction,
    markdown_table,
    move_button,
    number,
    stage,
    strong,
    tint,
)
from marlr_core.teaching.testable import figures, model
from marlr_core.teaching.testable.model import CASES, COMPLETE_WITH_A, HIDDEN_CASES, Story

_MOST_ROUNDS = 20


def _show_table(table: Floats) -> None:
    rows = [
        [f"**A = {face}**", f"{true:.4g}", f"{false:.4g}", coloured(f"**{hidden:.4g}**", HIDDEN)]
        for face, (true, false, hidden) in zip("tf", table, strict=True)
    ]
    st.markdown(markdown_table(["", "B = t", "B = f", "B = ?"], rows))


def _two_stories() -> tuple[Story, Story]:
    """The table, its one MAR story, and a rival story that a slider chooses."""
    st.markdown(f"Coins A and B, tossed {CASES:,} times, land t or f. The record:")
    table = model.example_table()
    _show_table(table)
    label = coloured("Rival story: hidden B's that are t", HIDDEN)
    hidden_true = controls.slider(label, 0, HIDDEN_CASES, 200, 10, key="hidden_true")
    return model.mar_story(table), model.complete(table, np.array([hidden_true, 0.0]))


def twins() -> None:
    ask(
        Prediction(
            "Could some other record, or a far longer one, rule out every MAR story?",
            ("yes", "no"),
            "no",
            "Split any record's holes as its seen cases split, and you have a MAR story.",
            {"hidden_true": 50},
        ),
        key="twins",
    )
    left, right = stage()
    with left:
        mar, rival = _two_stories()
    with right:
        titles = "MAR story", "Rival story (MAR too)" if rival.is_mar else "Rival story (MNAR)"
        for column, title, story in zip(st.columns(2), titles, (mar, rival), strict=True):
            with column:
                true, false = (strong(hiding, HIDDEN, 2) for hiding in story.hiding[0])
                st.markdown(
                    f"**{title}**  \nB hides with chance {true} if t, t and {false} if t, f"
                )
                controls.show(figures.story_figure(story), title[:3], alt=title)
        conclude(
            f"Both stories give exactly the {coloured('**seen**', SEEN)} counts and"
            f" {HIDDEN_CASES} holes. "
            + (
                "Here they are one and the same. Slide away for a true rival."
                if rival.is_mar
                else f"Yet P(B = t) is **{mar.chance:.2f}** in one and **{rival.chance:.2f}** in"
                " the other."
            )
        )


def assume() -> None:
    ask(
        Prediction(
            "Now assume that the coins are independent. Which story can survive?",
            ("MAR", "a rival", "both"),
            "a rival",
            "MAR forces B to be t whenever A is. With a model to contradict, MAR has a test.",
            {"independent": True, "hidden_true": 50},
        ),
        key="assume",
    )
    left, right = stage()
    with left:
        mar, rival = _two_stories()
        assumed = controls.toggle("**Assume independent coins**", key="independent")
    with right:
        titles = "MAR story", "Rival story"
        for column, title, story in zip(st.columns(2), titles, (mar, rival), strict=True):
            fate = "✓ survives" if story.is_independent else "✗ fails"
            with column:
                if_true, if_false = (strong(given, PHI, 2) for given in story.chance_given_a)
                st.markdown(
                    f"**{title} {fate * assumed}".rstrip()
                    + f"**  \nP(B = t) is {if_true} if A = t and {if_false} if A = f"
                )
                expected = story.if_independent() if assumed else None
                controls.show(figures.story_figure(story, expected=expected), title[:3], alt=title)
        if not assumed:
            conclude("While the coins may be related in any way, nothing favours either story.")
        elif rival.is_independent:
            conclude("**If the coins are independent**, the MAR story fails and this rival fits.")
        else:
            conclude("The MAR story fails, and so does this rival. Slide to the one that fits.")


def fit() -> None:
    ask(
        Prediction(
            "The coins really are independent, and P(B = t) is 0.2. Which method finds it?",
            ("EM", "AI&M", "both"),
            "AI&M",
            "EM assumes MAR, which is false here. AI&M assumes only the model.",
            {"round": _MOST_ROUNDS},
        ),
        key="fit",
    )
    left, right = stage()
    table = model.example_table()
    with left:
        _show_table(table)
        rounds = controls.slider("Round", 1, _MOST_ROUNDS, 1, 1, key="round")
        with st.container(horizontal=True):
            move_button("One more round", {"round": min(rounds + 1, _MOST_ROUNDS)}, type="primary")
            move_button("Restart", {"round": 1})
        start = chance("Starting guess at P(B = t)", PHI, 0.5, key="start")
        st.caption(
            "A round fills in the hidden B's, then refits. EM splits them by the current guess."
            " AI&M splits them to bring the bars nearest the model."
        )
    methods = ("EM", theme.EM, model.em_completion), ("AI&M", theme.AIM, model.aim_completion)
    results = []
    with right:
        for column, (name, colour, completer) in zip(st.columns(2), methods, strict=True):
            story = model.iterate(table, completer, start, rounds)[-1]
            results.append(
                f"{coloured(f'**{name}**', colour)} has {strong(story.chance, colour, 4)}"
            )
            seen = tint(f"{story.seen[:, 0].sum():.0f}", SEEN)
            filled = tint(f"{story.hidden[:, 0].sum():.1f}", HIDDEN)
            with column:
                st.markdown(coloured(f"**{name}**", colour), text_alignment="center")
                figure = figures.story_figure(story, expected=story.if_independent(), decimals=1)
                controls.show(figure, name, alt=f"{name}'s completed table")
                refit = fraction(f"{seen} + {filled}", CASES)
                formula(f"P(B = t) = {refit} = {tint(number(story.chance, 4), colour)}")
        conclude(f"After round {rounds}, {' and '.join(results)}.")


def ratio() -> None:
    ask(
        Prediction(
            "Had 40 of the 50 complete tosses with A = t shown B = f, LR would be",
            ("lower", "zero", "positive"),
            "zero",
            "The seen tosses then look independent, and MAR costs nothing. LR is never positive.",
            {"seen_false": 40},
        ),
        key="ratio",
    )
    left, right = stage()
    with left:
        label = "Tosses seen as A = t, B = f"
        table = model.example_table(
            controls.slider(label, 0, COMPLETE_WITH_A, 0, 1, key="seen_false")
        )
        _show_table(table)
        st.caption(
            "Under MAR the log-likelihood has two parts: $Lf$ for the holes, and the face-value"
            " $LL_{FV}$ for the coins. $LL_{sat}$ allows any mechanism. All are per case."
        )
    terms = model.ratio(table)
    with right:
        controls.show(figures.profiles_figure(table, terms), "picture", alt="The two best fits")
        decimals = terms.decimals_to_add_up(4)
        with_mar = tint(f"{terms.lf:.{decimals}f} {terms.ll_fv:+.{decimals}f}", theme.EM)
        free = tint(f"{-terms.ll_sat:.{decimals}f}", theme.AIM)
        equals = "=" if decimals == 4 else r"\approx"
        names = f"{tint('Lf + LL_{FV}', theme.EM)} - {tint('LL_{sat}', theme.AIM)}"
        formula(
            f"LR = {names} = {with_mar} + {free}"
            f" {equals} {tint(number(terms.lr, 4), theme.OBSERVED)}"
        )
        conclude(
            f"LR = {strong(terms.lr, theme.OBSERVED, 4)} is what insisting on MAR costs in"
            " log-likelihood per case, if the coins are independent."
        )


def catch() -> None:
    ask(
        Prediction(
            "The holes are MCAR, but the coins secretly agree 9 times in 10. LR will be",
            ("zero", "well below zero"),
            "well below zero",
            "LR tests MAR **and** the model together. A wrong model looks just like MNAR.",
            {"agree": 0.9, "hide": 0.45},
        ),
        key="catch",
    )
    left, right = stage()
    with left:
        label = coloured("Chance that the coins agree", PHI)
        agreement = controls.slider(label, 0.5, 1.0, 0.5, 0.05, key="agree")
        hidden = chance("Chance that B is hidden (MCAR)", HIDDEN, 0.45, key="hide")
        table = model.mcar_table(agreement, hidden)
        _show_table(table)
        st.page_link(
            "pages/explore.py", label="Explore LR on larger networks", icon=":material/bar_chart:"
        )
    lr = model.mcar_ratio(agreement, hidden)
    with right:
        example_lr = model.ratio(model.example_table()).lr
        figure = figures.catch_figure(agreement, hidden, example_lr)
        controls.show(figure, "picture", alt="LR on MCAR tables")
        value = strong(lr, theme.OBSERVED, 4)
        if agreement == 0.5:
            conclude(f"The model is right and the holes are MCAR, so LR = {value}.")
        elif 0 < hidden < 1:
            conclude(
                f"LR = {value}, although the holes are MCAR: the model alone is at fault. So a real"
                " test must check the model too, and allow for sampling noise."
            )
        else:
            conclude(f"With none or all of B hidden, no mechanism fits better: LR = {value}.")
