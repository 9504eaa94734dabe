"""Lesson 7: a reminder sent at random makes MAR testable for an income."""

from marlr_core.teaching.reminder import steps
from marlr_core.teaching.shared.frame import run_lesson

run_lesson(
    "The reminder letter",
    {
        "Ask": steps.survey,
        "Remind": steps.remind,
        "Shift": steps.shift,
        "Tip": steps.tip,
        "Weak": steps.weak,
        "Catch": steps.catch,
        "Coins": steps.coins,
    },
    then=("pages/analyse.py", "Test this table"),
    link=steps.link_to_the_table,
)
