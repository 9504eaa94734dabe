"""What `mar_test` returns."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.likelihood.ratio import LikelihoodRatio
from marlr_core.networks.model_string import to_model_string
from marlr_core.networks.network import Network, Structure
from marlr_core.significance.verdict import Verdict


@dataclass(frozen=True)
class Finding:
    """Its p-value allows for the search that found it."""

    columns: tuple[str, ...]
    pvalue: float
    sentence: str


@dataclass(frozen=True)
class Rung:
    """One model of the ladder. A glaring conflict is left after fewer resamples."""

    model: str
    edges: int
    statistic: float
    pvalue: float
    model_pvalue: float
    n_resamples: int
    status: Literal["tenable", "conflict", "untestable"]


@dataclass(frozen=True, eq=False, kw_only=True)
class MarTestResult:
    """The verdict and all that is behind it. Where nothing could be resampled, p-values are 1.

    Attributes:
        statistic: The paper's LR, per case.
        null_distribution: LR in each resample.
        critical_value: κ. LR alone rejects when `statistic` is below it.
        pvalue: If the model and MAR both hold, the chance of evidence this strong from LR and the
            edge scan together. `pvalue_error` is its Monte Carlo standard error.
        lr_pvalue: The same for LR alone, and `scan_pvalue` for the edge scan alone.
        model_pvalue: Small when no mechanism at all makes the model fit.
        mcar_pvalue: Small when some column's missingness depends on another's recorded values.
        could_flip: Whether more resamples could change the verdict.
        conflicts: Pairs of columns that depend on each other more than the model allows.
        dependences: Pairs in which the first column's missingness depends on the second.
        learned: Whether the data chose `structure`.
        fit: LR's terms and both fitted networks. None for a saturated model too large to fit.
        ladder: Under "auto", each model tried. The other fields describe the last.
    """

    verdict: Verdict
    headline: str
    explanation: str
    next_step: str
    caveats: tuple[str, ...]
    statistic: float
    critical_value: float = 0.0
    null_distribution: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    pvalue: float = 1.0
    pvalue_error: float = 0.0
    could_flip: bool
    lr_pvalue: float = 1.0
    scan_pvalue: float = 1.0
    model_pvalue: float = 1.0
    mcar_pvalue: float
    conflicts: tuple[Finding, ...] = ()
    dependences: tuple[Finding, ...]
    alpha: float
    n_resamples: int = 0
    n_cases: int
    n_incomplete: int
    missing_share: float
    model: str
    structure: Structure
    learned: bool
    fit: LikelihoodRatio | None
    ladder: tuple[Rung, ...] = ()

    def __str__(self) -> str:
        return " ".join([f"{self.headline}.", self.explanation, *self.caveats, self.next_step])

    def to_dict(self) -> dict[str, Any]:
        """The result in types that JSON holds, without the fitted networks."""
        terms = self.fit and {
            name: value for name, value in vars(self.fit).items() if not isinstance(value, Network)
        }
        return vars(self) | {
            "verdict": self.verdict.value,
            "caveats": list(self.caveats),
            "critical_value": self.critical_value if math.isfinite(self.critical_value) else None,
            "null_distribution": self.null_distribution.tolist(),
            "conflicts": [asdict(finding) for finding in self.conflicts],
            "dependences": [asdict(finding) for finding in self.dependences],
            "structure": to_model_string(self.structure),
            "fit": terms,
            "ladder": [asdict(rung) for rung in self.ladder],
        }
