"""Lesson 4: many parameters, one likelihood."""

from marlr_core.dashboard.lessons import hidden_coin
from marlr_core.dashboard.lessons.frame import run_lesson

run_lesson(
    "The hidden coin",
    {"Match": hidden_coin.match, "Set": hidden_coin.whole_set, "EM": hidden_coin.em},
    then=("pages/testable.py", "When MAR is testable"),
)
