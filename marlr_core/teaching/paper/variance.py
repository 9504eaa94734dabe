"""Figure 1: how much of LR's spread comes from the mechanism, the sample and the computation."""

import numpy as np

from marlr_core.simulation.scenario import Scenario
from marlr_core.teaching.paper.runs import Mapper, Run, Series, Steps, fill, statistic, study_runs

_RANKS = (0.05, 0.5, 0.95)


class SourcesOfVariance:
    """The three mechanisms of (b) are those at the 5%, 50% and 95% points of (a)."""

    def __init__(self, datasets: int = 100, seed: int = 0) -> None:
        self._datasets, self._seed = datasets, seed
        self.mechanisms = Series[float]("A new mechanism each time", datasets)
        self.samples = [
            Series[float](f"Mechanism at {rank:.0%} of (a)", datasets) for rank in _RANKS
        ]
        self.restarts = Series[float]("One data set, random starts", datasets)
        self.series = [self.mechanisms, *self.samples, self.restarts]

    def run(self, mapper: Mapper) -> Steps:
        base, seed, count = Scenario(), self._seed, self._datasets
        yield from fill(mapper, statistic, [(self.mechanisms, study_runs(base, seed, count))])
        ranked = np.argsort(self.mechanisms.values).tolist()
        chosen = [ranked[round(rank * (count - 1))] for rank in _RANKS]
        # New samples, since the ones in (a) were picked for their values.
        plan = [
            (series, [Run(base, seed, count + index, mechanism) for index in range(count)])
            for series, mechanism in zip(self.samples, chosen, strict=True)
        ]
        restarts = [Run(base, seed, count, chosen[0], start) for start in range(count)]
        yield from fill(mapper, statistic, [*plan, (self.restarts, restarts)])

    def spreads(self) -> tuple[float, list[float], float]:
        """Standard deviations: of (a), of each mechanism in (b), and of (c)."""
        first, *samples, last = (float(np.std(each.values, ddof=1)) for each in self.series)
        return first, samples, last

    def reading(self) -> str:
        mechanisms, samples, restarts = self.spreads()
        return (
            f"The standard deviation of LR is **{mechanisms:.4f}** from one mechanism to the next "
            f"(a), **{min(samples):.4f} to {max(samples):.4f}** between samples of one mechanism "
            f"(b), and **{restarts:.6f}** between computations on one sample (c). The smaller the "
            "last, the more LR measures the data and not the luck of the search."
        )
