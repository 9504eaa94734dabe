"""Lesson 3: recording one more variable can make data MAR."""

from marlr_core.dashboard.lessons import xray
from marlr_core.dashboard.lessons.frame import run_lesson

run_lesson(
    "The X-ray",
    {"Record": xray.record, "Why": xray.why, "Limit": xray.limit},
    then=("pages/hidden_coin.py", "The hidden coin"),
)
