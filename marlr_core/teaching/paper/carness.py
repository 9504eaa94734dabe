"""Figure 2: LR on Asia as the mechanism nears car, by a smaller variance σ or more mixing l."""

import numpy as np

from marlr_core.simulation.scenario import Scenario
from marlr_core.teaching.paper.runs import (
    Mapper,
    Series,
    Steps,
    fill,
    left_tail,
    share_below,
    signed,
    statistic,
    study_runs,
)

_SCENARIOS = {
    "σ = 0.05, l = 1": Scenario(),
    "σ = 0.02, l = 1": Scenario(sigma=0.02),
    "σ = 0 (MCAR)": Scenario(sigma=0),
    "σ = 0.05, l = 2": Scenario(mixtures=2),
    "σ = 0.05, l = 10": Scenario(mixtures=10),
}


class TowardsCar:
    """Both rows start from the base experiment, which is computed once."""

    def __init__(self, datasets: int = 100, seed: int = 0) -> None:
        self._seed = seed
        self.series = [Series[float](label, datasets) for label in _SCENARIOS]
        self.by_sigma = self.series[:3]
        self.by_mixtures = [self.series[0], *self.series[3:]]

    def run(self, mapper: Mapper) -> Steps:
        plan = [
            (series, study_runs(scenario, self._seed, series.planned))
            for series, scenario in zip(self.series, _SCENARIOS.values(), strict=True)
        ]
        return fill(mapper, statistic, plan)

    def reading(self) -> str:
        base, _, mcar = self.by_sigma
        return (
            f"The 5% point of LR moves from **{signed(left_tail(base))}** to "
            f"**{signed(left_tail(mcar))}** along the top row, and to "
            f"**{signed(left_tail(self.by_mixtures[-1]))}** along the bottom one. The median goes "
            f"from {signed(float(np.median(base.values)))} to "
            f"{signed(float(np.median(mcar.values)))}. One κ from the MCAR panel rejects "
            f"**{share_below(base, mcar):.0%}** of the data sets in the first panel."
        )
