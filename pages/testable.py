"""Lesson 5: from an untestable assumption to the likelihood ratio."""

from marlr_core.teaching.shared.frame import run_lesson
from marlr_core.teaching.testable import steps

run_lesson(
    "When MAR is testable",
    {
        "Twins": steps.twins,
        "Assume": steps.assume,
        "Fit": steps.fit,
        "Ratio": steps.ratio,
        "Catch": steps.catch,
    },
    then=("pages/mystery.py", "Mystery data"),
)
