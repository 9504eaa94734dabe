"""Lesson 2: MCAR, MAR and MNAR side by side."""

from marlr_core.teaching.shared.frame import run_lesson
from marlr_core.teaching.two_coins import steps

run_lesson(
    "Two coins",
    {
        "Graph": steps.graph,
        "Estimates": steps.estimates,
        "Likelihood": steps.likelihood,
    },
    then=("pages/xray.py", "The X-ray"),
)
