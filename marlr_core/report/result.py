"""What the public functions return: the numbers of `mar/`, with their words."""

import math
from dataclasses import dataclass
from typing import Any

from marlr_core.diagnosis.mcar import Dependence
from marlr_core.mar.network_test.power import RejectionRate
from marlr_core.mar.network_test.result import Conflict
from marlr_core.mar.test import MarTest
from marlr_core.networks.model_string import to_model_string
from marlr_core.networks.network import Network
from marlr_core.report import wording


@dataclass(frozen=True, eq=False)
class WordedConflict(Conflict):
    sentence: str


@dataclass(frozen=True, eq=False)
class WordedDependence(Dependence):
    sentence: str


@dataclass(frozen=True)
class Power(RejectionRate):
    sentence: str


@dataclass(frozen=True, eq=False, kw_only=True)
class MarTestResult(MarTest):
    """The verdict and all that is behind it. `NetworkTest` and `MarTest` explain the numbers."""

    headline: str
    explanation: str
    next_step: str
    caveats: tuple[str, ...]
    conflicts: tuple[WordedConflict, ...] = ()
    dependences: tuple[WordedDependence, ...]

    def __str__(self) -> str:
        return " ".join([f"{self.headline}.", self.explanation, *self.caveats, self.next_step])

    def to_dict(self) -> dict[str, Any]:
        """The result in types that JSON holds, without the fitted networks."""
        terms = self.fit and {
            name: value for name, value in vars(self.fit).items() if not isinstance(value, Network)
        }
        return {"verdict": self.verdict.value, **vars(self)} | {
            "reason": self.reason.name.lower(),
            "caveats": list(self.caveats),
            "critical_value": self.critical_value if math.isfinite(self.critical_value) else None,
            "null_distribution": self.null_distribution.tolist(),
            "conflicts": list(map(_finding_record, self.conflicts)),
            "dependences": list(map(_finding_record, self.dependences)),
            "structure": self.structure and to_model_string(self.structure),
            "fit": terms,
        }


def worded(test: MarTest) -> MarTestResult:
    findings: dict[str, Any] = {
        "conflicts": tuple(
            WordedConflict(**vars(conflict), sentence=wording.conflict_sentence(conflict))
            for conflict in test.conflicts
        ),
        "dependences": tuple(
            WordedDependence(**vars(pair), sentence=wording.dependence_sentence(pair))
            for pair in test.dependences
        ),
    }
    words = wording.verdict_words(test.reason, test.n_cases, test.n_incomplete)
    return MarTestResult(**vars(test) | findings, **words._asdict(), caveats=wording.caveats(test))


def worded_power(rate: RejectionRate, test: MarTest) -> Power:
    return Power(**vars(rate), sentence=wording.power_sentence(rate, test))


def _finding_record(finding: WordedConflict | WordedDependence) -> dict[str, Any]:
    return {"columns": finding.columns, "pvalue": finding.pvalue, "sentence": finding.sentence}
