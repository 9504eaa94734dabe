"""Lesson 1: hiding tosses, from harmless to hopeless."""

from marlr_core.teaching.one_coin import steps
from marlr_core.teaching.shared.frame import run_lesson

run_lesson(
    "One coin",
    {
        "Toss": steps.toss,
        "Converge": steps.converge,
        "Peak": steps.peak,
        "Ridge": steps.ridge,
        "Bounds": steps.bounds,
    },
    then=("pages/two_coins.py", "Two coins"),
)
