"""Lesson 2: MCAR, MAR and MNAR side by side."""

from marlr_core.dashboard.lessons import two_coins
from marlr_core.dashboard.lessons.frame import run_lesson

run_lesson(
    "Two coins",
    {
        "Graph": two_coins.graph,
        "Estimates": two_coins.estimates,
        "Likelihood": two_coins.likelihood,
    },
    then=("pages/xray.py", "The X-ray"),
)
