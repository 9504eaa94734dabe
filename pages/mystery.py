"""Lesson 6: guess the mechanism behind a table."""

from marlr_core.teaching.mystery import steps
from marlr_core.teaching.shared.frame import run_lesson

run_lesson(
    "Mystery data",
    {
        "Look": steps.look,
        "Check": steps.check,
        "Reveal": steps.reveal,
        "Exercises": steps.exercises,
    },
    then=("pages/reminder.py", "The reminder letter"),
)
