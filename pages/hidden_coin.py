"""Lesson 4: many parameters, one likelihood."""

from marlr_core.teaching.hidden_coin import steps
from marlr_core.teaching.shared.frame import run_lesson

run_lesson(
    "The hidden coin",
    {"Match": steps.match, "Set": steps.whole_set, "EM": steps.em},
    then=("pages/testable.py", "When MAR is testable"),
)
