"""Lesson 6: guess how the holes were made, run the checks, and learn what they could know."""

from collections.abc import Sequence
from contextlib import closing

import streamlit as st

from marlr_core.dashboard import controls
from marlr_core.dashboard.jobs import cached_tasks
from marlr_core.dashboard.lessons.frame import conclude, markdown_table, move_button, stage, strong
from marlr_core.dashboard.text import coloured
from marlr_core.figures.lessons import mystery as figures
from marlr_core.figures.lessons.common import HIDDEN
from marlr_core.lessons.exercises import exercise_archive, exercise_numbers
from marlr_core.lessons.mystery import ROWS, Kind, Mystery, clues, draw_mystery, uncovered_rates
from marlr_core.lessons.mystery_checks import ALPHA, MORALS, Checks, review, run_checks
from marlr_core.lessons.two_coins import Mechanism

_MOST_SETS = 9999
_MOST_TABLES = _MOST_SETS * len(Kind)
_ROWS_SHOWN = 6
_CANNOT_TELL = "can't tell"
_FRESH_START = {"guess": None, "step": "Look"}
_READINGS = {
    "untestable": "With no model, MAR can't be tested.",
    "model-misfit": "The checks put the blame on the model.",
    "mar-rejected": "If the coins are independent, the holes are not MAR.",
    "not-rejected": "Nothing speaks against MAR, which is no proof of it.",
}


def _guess() -> str | None:
    with st.container(border=True, key="prediction", horizontal=True, vertical_alignment="center"):
        st.markdown("**Predict.** What made the holes in coin B?", width="content")
        return st.pills(
            "Your guess",
            [*(mechanism.value for mechanism in Mechanism), _CANNOT_TELL],
            key="guess",
            bind="query-params",
            label_visibility="collapsed",
        )


def _puzzle(*, uncovered: bool = False) -> Mystery:
    """The choice of table, what is known about it, and its first rows."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.number_input(
            "Table",
            1,
            _MOST_TABLES,
            key="table",
            bind="query-params",
            on_change=st.session_state.update,
            args=(_FRESH_START,),
        )
        move_button("New table", _FRESH_START | {"table": number % _MOST_TABLES + 1})
    mystery = draw_mystery(number)
    st.markdown(f"**{mystery.briefing}** {ROWS:,} tosses begin:")
    recorded, full = (table.head(_ROWS_SHOWN) for table in mystery.tables())
    holes = ("(" + full + ")" if uncovered else full.map(lambda _: "?")).map(
        lambda cell: coloured(f"**{cell}**", HIDDEN)
    )
    st.markdown(markdown_table(list(full.columns), recorded.fillna(holes).to_numpy().tolist()))
    return mystery


def _checks(numbers: Sequence[int]) -> list[Checks]:
    waiting = "Running the checks. The first run on a new server also compiles them."
    with st.spinner(waiting), closing(cached_tasks(run_checks, numbers)) as results:
        return list(results)


def look() -> None:
    _guess()
    left, right = stage()
    with left:
        recorded = _puzzle().tables()[0]
    shares = clues(recorded)
    with right:
        holes, heads = st.columns(2)
        with holes:
            controls.show(figures.hidden_figure(shares["hidden"]), "gaps", alt="Holes by coin")
        with heads:
            controls.show(figures.heads_figure(shares["heads"]), "faces", alt="Heads by coin")
        conclude(
            f"B is hidden in {strong(recorded['B'].isna().sum(), HIDDEN, 0)} tosses. Do the holes"
            " go with another coin? Do the seen B's? Make your guess, then run the checks."
        )


def check() -> None:
    _guess()
    left, right = stage()
    with left:
        mystery = _puzzle()
    with right:
        [checks] = _checks([mystery.number])
        controls.show(figures.checks_figure(checks), "picture", alt="The checks' p-values")
        mcar = "rejected" if checks.mcar_pvalue <= ALPHA else "not rejected"
        conclude(
            f"At the {ALPHA:.0%} level MCAR is {mcar}. {_READINGS[checks.verdict]} Change your"
            " guess if you like, then reveal."
        )


def reveal() -> None:
    guess = _guess()
    left, right = stage()
    with left:
        mystery = _puzzle(uncovered=True)
    with right:
        conclude(f"**It was {mystery.mechanism}.** {mystery.truth} {_mark(guess, mystery)}")
        figure = figures.hidden_figure(uncovered_rates(mystery)).update_layout(height=220)
        controls.show(figure, "picture", alt="Holes by the true faces")
        [checks] = _checks([mystery.number])
        st.markdown("\n".join(f"- {sentence}" for sentence in review(mystery, checks)))
        st.markdown(f"**{MORALS[mystery.kind]}**")


def _mark(guess: str | None, mystery: Mystery) -> str:
    if guess == _CANNOT_TELL and mystery.kind is not Kind.BY_BOTH:
        return "✓ You were right not to be sure."
    if guess is None:
        return ""
    return "✓ As you guessed." if guess == mystery.mechanism else f"✗ You said {guess}."


def exercises() -> None:
    st.markdown(
        f"A set holds {len(Kind)} tables, one of each kind, in a shuffled order. Hand out the"
        " `students` folder and keep `answer-key.md`, which gives each table's mechanism, what the"
        " checks say about it, and whether the data can decide it."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.number_input("Set", 1, _MOST_SETS, 2, key="set", bind="query-params", width=200)
        numbers = exercise_numbers(chosen)
        st.download_button(
            "Download the exercises and key",
            exercise_archive(dict(zip(numbers, _checks(numbers), strict=True))),
            f"mystery-set-{chosen}.zip",
            on_click="ignore",
            type="primary",
            icon=":material/download:",
        )
    st.caption(
        f"Set {chosen} is tables {numbers[0]} to {numbers[-1]} of this page. The students' files"
        " don't say so, but for marked work choose a set that is hard to guess."
    )
