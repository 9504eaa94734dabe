"""Figure 4: the fewer independences a model states, the less LR can see."""

import numpy as np

from marlr_core.networks.bundled import RANDOM_EDGES, random_network
from marlr_core.simulation.scenario import Scenario
from marlr_core.teaching.paper.runs import (
    Mapper,
    Series,
    Steps,
    fill,
    share_below,
    signed,
    statistic,
    study_runs,
)


class ModelDensity:
    """The paper's three networks and one with `edges` edges, each beside its own MCAR runs."""

    def __init__(self, edges: int, datasets: int = 100, seed: int = 0) -> None:
        self._seed = seed
        self.edges = RANDOM_EDGES | {"your choice": edges}
        labels = [f"{name.capitalize()}: {count} of 21 edges" for name, count in self.edges.items()]
        self.not_car = [Series[float](label, datasets) for label in labels]
        self.mcar = [Series[float]("MCAR", datasets) for _ in labels]
        self.series = [*self.not_car, *self.mcar]

    def run(self, mapper: Mapper) -> Steps:
        networks = [random_network(count) for count in self.edges.values()]
        scenarios = [Scenario(network, sigma=sigma) for sigma in (0.05, 0) for network in networks]
        plan = [
            (series, study_runs(scenario, self._seed, series.planned))
            for series, scenario in zip(self.series, scenarios, strict=True)
        ]
        return fill(mapper, statistic, plan)

    def reading(self) -> str:
        counts = self.edges.values()
        medians = ", ".join(signed(float(np.median(each.values))) for each in self.not_car)
        pairs = zip(self.not_car, self.mcar, strict=True)
        shares = ", ".join(f"{share_below(not_car, mcar):.0%}" for not_car, mcar in pairs)
        return (
            f"With {', '.join(map(str, counts))} edges, the median LR is **{medians}**, and a κ "
            f"from the same network's MCAR runs rejects **{shares}** of the data sets. A model "
            "with every edge can match any table, so it leaves MAR nothing to contradict."
        )
