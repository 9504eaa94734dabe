"""Lesson 6: guess the mechanism behind a table."""

from marlr_core.dashboard.lessons import mystery
from marlr_core.dashboard.lessons.frame import run_lesson

run_lesson(
    "Mystery data",
    {
        "Look": mystery.look,
        "Check": mystery.check,
        "Reveal": mystery.reveal,
        "Exercises": mystery.exercises,
    },
    then=("pages/explore.py", "Simulate the statistic"),
)
