"""Lesson 5: from an untestable assumption to the likelihood ratio."""

from marlr_core.dashboard.lessons import testable
from marlr_core.dashboard.lessons.frame import run_lesson

run_lesson(
    "When MAR is testable",
    {
        "Twins": testable.twins,
        "Assume": testable.assume,
        "Fit": testable.fit,
        "Ratio": testable.ratio,
        "Catch": testable.catch,
    },
    then=("pages/mystery.py", "Mystery data"),
)
