"""Lesson 1: hiding tosses, from harmless to hopeless."""

from marlr_core.dashboard.lessons import one_coin
from marlr_core.dashboard.lessons.frame import run_lesson

run_lesson(
    "One coin",
    {
        "Toss": one_coin.toss,
        "Converge": one_coin.converge,
        "Peak": one_coin.peak,
        "Ridge": one_coin.ridge,
        "Bounds": one_coin.bounds,
    },
    then=("pages/two_coins.py", "Two coins"),
)
