"""Lesson 3: recording one more variable can make data MAR."""

from marlr_core.teaching.shared.frame import run_lesson
from marlr_core.teaching.xray import steps

run_lesson(
    "The X-ray",
    {"Record": steps.record, "Why": steps.why, "Limit": steps.limit},
    then=("pages/hidden_coin.py", "The hidden coin"),
)
