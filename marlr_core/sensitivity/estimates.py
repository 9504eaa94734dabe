"""An answer with its interval, and the two answers that need no model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from marlr_core.sensitivity.question import Target
from marlr_core.table.observations import Observations

Z_95 = float(ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    """The method allows `low` to `high`, which are equal for a point. The interval is at 95%."""

    method: str
    assumes: str
    low: float
    high: float
    interval: tuple[float, float]

    @property
    def text(self) -> str:
        return f"{self.low:.4f}" if self.low == self.high else f"{self.low:.4f} to {self.high:.4f}"


def wilson(share: float, cases: float) -> tuple[float, float]:
    """Wilson's 95% interval. Weighted and effective numbers of cases need not be whole."""
    slack = Z_95**2 / cases
    half = np.sqrt(slack * max(share * (1 - share), 0) + slack**2 / 4)
    low, high = np.clip((share + slack / 2 + np.array([-half, half])) / (1 + slack), 0, 1)
    return float(low), float(high)


def complete_cases(observations: Observations, target: Target) -> Estimate:
    counts = target.complete_counts(observations)
    share, cases = float(counts[0] / counts.sum()), float(counts.sum())
    assumes = f"the {cases:,.0f} cases that record these columns are typical"
    return Estimate("Complete cases", assumes, share, share, wilson(share, cases))


def bounds(observations: Observations, target: Target) -> Estimate:
    """Manski's bounds: every open case counted against the event, then for it."""
    least, most = target.bounding_counts(observations)
    low, high = float(least[0] / least.sum()), float(most[0] / most.sum())
    interval = wilson(low, least.sum())[0], wilson(high, most.sum())[1]
    return Estimate("Bounds", "nothing", low, high, interval)
