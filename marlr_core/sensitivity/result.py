"""The four answers to one question, and what they say in words."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from marlr_core.sensitivity.estimates import Estimate
from marlr_core.sensitivity.question import Question
from marlr_core.sensitivity.tipping import LARGEST_ODDS_RATIO, Tipping


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """The question's threshold and odds ratio can be replaced with no new fit.

    Each answer is the event's share among the cases, with the missing values filled in as the
    method says. The model shapes only that filling, never the recorded values.
    """

    question: Question
    model: str
    complete_cases: Estimate
    mar: Estimate
    aim: Estimate
    bounds: Estimate
    tipping: Tipping

    @property
    def estimates(self) -> tuple[Estimate, ...]:
        return self.complete_cases, self.mar, self.aim, self.bounds

    @property
    def open_cases(self) -> float:
        return float(self.tipping.imputation.open_cases.sum())

    @property
    def tipping_point(self) -> float | None:
        return self.tipping.tipping_point(self.question.threshold)

    @property
    def summary(self) -> str:
        opening = f"The probability of {self.question.text} is {self.mar.text}"
        if not self.open_cases:
            return f"{opening}. No missing value can change that."
        return (
            f"{opening} under MAR. Missing values leave it open for {self.open_cases:,.0f} of the "
            f"cases; whatever they are, it lies from {self.bounds.text}."
        )

    @property
    def aim_sentence(self) -> str:
        if self.aim.low == self.aim.high:
            return f"Assuming {self.aim.assumes}, AI&M gives {self.aim.text}."
        return (
            f"Assuming {self.aim.assumes}, AI&M singles out no one answer: equally good fits run "
            f"from {self.aim.text}."
        )

    @property
    def tipping_sentence(self) -> str:
        threshold, point = self.question.threshold, self.tipping_point
        above = self.mar.low >= threshold
        side = "above" if above else "below"
        if not self.bounds.low <= threshold <= self.bounds.high:
            low, high = self.bounds.interval
            chance = ", though sampling error could" if low <= threshold <= high else ""
            return f"It is {side} {threshold:g}, and no missing value can change that{chance}."
        if point is None:
            return (
                f"It stays at or {side} {threshold:g} unless the odds in the open cases differ "
                f"from what MAR predicts by a factor of more than {LARGEST_ODDS_RATIO:,.0f}."
            )
        return (
            f"It {'falls' if above else 'rises'} to {threshold:g} if the odds of the event in the "
            f"open cases are {_times(point)} what MAR predicts for them."
        )

    @property
    def departure_sentence(self) -> str:
        odds_ratio = self.question.odds_ratio
        low, high = self.tipping.interval(odds_ratio)
        return (
            f"At {_times(odds_ratio)} the odds that MAR predicts, it is "
            f"{self.tipping.at(odds_ratio):.4f} (95% interval {low:.4f} to {high:.4f})."
        )

    @property
    def sentences(self) -> tuple[str, ...]:
        if not self.open_cases:
            return (self.summary,)
        departure = () if self.question.odds_ratio == 1 else (self.departure_sentence,)
        return self.summary, self.aim_sentence, self.tipping_sentence, *departure

    def to_frame(self) -> pd.DataFrame:
        """The answers as text, a row per method."""
        return pd.DataFrame(
            {
                "Method": estimate.method,
                "Answer": estimate.text,
                "95% interval": "{:.4f} to {:.4f}".format(*estimate.interval),
                "Assumes": estimate.assumes,
            }
            for estimate in self.estimates
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": asdict(self.question),
            "model": self.model,
            "open_cases": self.open_cases,
            "complete_cases": asdict(self.complete_cases),
            "mar": asdict(self.mar),
            "aim": asdict(self.aim),
            "bounds": asdict(self.bounds),
            "tipping_point": self.tipping_point,
            "at_odds_ratio": self.tipping.at(self.question.odds_ratio),
            "sentences": list(self.sentences),
        }


def _times(odds_ratio: float) -> str:
    return f"{odds_ratio:.4g} times" if odds_ratio >= 100 else f"{odds_ratio:.2g} times"
