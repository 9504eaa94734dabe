"""The frame of every lesson: its steps, a prediction to make, and controls beside a picture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from marlr_core.dashboard import controls
from marlr_core.dashboard.jobs import quick_answer
from marlr_core.dashboard.text import coloured

# Type for a projector, and gaps small enough that a step fits on its screen.
_STYLE = """<style>
.st-key-lesson, .st-key-lesson [data-testid="stVerticalBlock"] { gap: 0.5rem; }
.st-key-lesson h1 { padding: 0; }
.st-key-lesson [data-testid="stCaptionContainer"] { opacity: 0.85; }
.st-key-lesson .main-svg text { fill-opacity: 1 !important; }
.st-key-lesson .katex .base:has(.mfrac) { margin: 0.15em 0; }
.st-key-prediction { padding: 0.5rem 0.9rem; }
.st-key-return button { min-height: 0; border: 0; }
@media (min-width: 900px) {
  .st-key-lesson :is(p, li, label, th, td) { font-size: 1.15rem; line-height: 1.35; }
  .st-key-lesson :is(.st-key-prediction, .st-key-conclusion) p { font-size: 1.25rem; }
  .st-key-lesson h3 { font-size: 1.45rem; }
}
/* A phone stacks the columns. The picture comes first, with its controls right under it. */
@media (max-width: 640px) {
  .st-key-stage > div > .stHorizontalBlock { flex-flow: column; gap: 0.5rem; }
  .st-key-stage > div > div > .stColumn { width: 100%; flex: none; }
  .st-key-stage > div > div > .stColumn:last-child,
  .st-key-stage > div > div > .stColumn:last-child > div { display: contents; }
  .st-key-stage > div > div > .stColumn:last-child > div > * { flex: none; }
  .st-key-stage > div > div > .stColumn:last-child > div > :first-child { order: -1; }
}
</style>"""
_ONWARD = ":material/arrow_forward:"
_UNMARKED = "unmarked-answer"


@dataclass(frozen=True)
class Prediction:
    """A question about a state not yet on screen. Any answer moves the controls to `settings`."""

    question: str
    options: tuple[str, ...]
    answer: str
    reason: str
    settings: Mapping[str, object]


def run_lesson(
    title: str,
    steps: Mapping[str, Callable[[], None]],
    *,
    then: tuple[str, str],
    link: Callable[[], dict[str, str]] = dict,
) -> None:
    """Show the step that the URL names. `then` is the file and title of the page to go on to.

    `link` gives the parameters of that page's address, once the last step has run.
    """
    names = list(steps)
    st.html(_STYLE)
    with quick_answer(), st.container(key="lesson"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        with heading:
            st.title(title, anchor=False, width="content")
            step = controls.choice(
                "Step", names, names[0], key="step", label_visibility="collapsed", wrap=True
            )
            if step != names[-1]:
                following = {"step": names[names.index(step) + 1]}
                move_button("Next", following, type="tertiary", icon=_ONWARD)
        st.session_state.pop(_UNMARKED, None)
        steps[step]()
        if unmarked := st.session_state.pop(_UNMARKED, None):
            _mark(*unmarked)
        if step == names[-1]:
            heading.page_link(then[0], label=f"Next: {then[1]}", icon=_ONWARD, query_params=link())


def move_button(label: str, settings: Mapping[str, object], **more: Any) -> None:
    """A button that moves other controls, named by their keys."""
    st.button(label, on_click=st.session_state.update, args=(settings,), **more)


def ask(prediction: Prediction, *, key: str) -> None:
    """Put the question. `run_lesson` marks the answer, once the step's controls have values."""

    def answered() -> None:
        if st.session_state[f"predict_{key}"] is not None:
            st.session_state.update(prediction.settings)

    box = st.container(border=True, key="prediction")
    with box.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Predict.** {prediction.question}", width="content")
        guess = st.pills(
            "Your prediction",
            prediction.options,
            key=f"predict_{key}",
            bind="query-params",
            label_visibility="collapsed",
            wrap=True,
            on_change=answered,
        )
    if guess is not None:
        st.session_state[_UNMARKED] = box, prediction, guess


def _mark(box: DeltaGenerator, prediction: Prediction, guess: str) -> None:
    """The mark speaks of the case in question, so it stands only over that case's picture."""
    if any(st.session_state.get(key) != value for key, value in prediction.settings.items()):
        with box:
            label = "The controls have left the case in question. **Return to it**"
            move_button(label, prediction.settings, type="tertiary", key="return")
    elif guess == prediction.answer:
        box.markdown(f"✓ **Right.** {prediction.reason}")
    else:
        box.markdown(f"✗ **The answer is “{prediction.answer}”.** {prediction.reason}")


def stage() -> list[DeltaGenerator]:
    """A column for the controls and one for the picture."""
    return st.container(key="stage").columns([3, 7], gap="medium")


def chance(label: str, colour: str, default: float, *, key: str, step: float = 0.05) -> float:
    """A slider from 0 to 1, labelled in its quantity's colour."""
    return controls.slider(coloured(label, colour), 0.0, 1.0, default, step, key=key)


def formula(*parts: str) -> None:
    """LaTeX on one line, which a narrow screen may break."""
    st.markdown(
        " &emsp; ".join(f"$\\displaystyle {part}$" for part in parts), text_alignment="center"
    )


def conclude(sentence: str) -> None:
    """Restate what is on screen."""
    with st.container(key="conclusion"):
        st.markdown(sentence)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"|{'|'.join(row)}|" for row in [header, ["--:"] * len(header), *rows])


def tint(latex: object, colour: str) -> str:
    return f"\\textcolor{{{colour}}}{{{latex}}}"


def fraction(top: object, bottom: object) -> str:
    return f"\\frac{{{top}}}{{{bottom}}}"


def number(value: float | None, decimals: int = 3) -> str:
    """A rounded value with no sign on a zero, or a question mark for none."""
    return "?" if value is None else f"{value:z.{decimals}f}".replace("-", "−")


def strong(value: float | None, colour: str, decimals: int = 3) -> str:
    """A value in a sentence, in its quantity's colour."""
    return coloured(f"**{number(value, decimals)}**", colour)
