"""One incomplete data set from a scenario."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from marlr_core.arrays import Codes, Seed
from marlr_core.networks.models import load_network
from marlr_core.networks.network import Network
from marlr_core.networks.sampling import sample_cases
from marlr_core.parallel import root_seed, stream
from marlr_core.simulation.mechanisms import Mechanism, random_mechanism
from marlr_core.simulation.scenario import Scenario
from marlr_core.table.observations import Observations, group_cases, recorded_sets

_MECHANISMS, _CASES = range(2)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`recorded` has a row per variable: the level, or the variable's cardinality if missing."""

    network: Network
    mechanisms: tuple[Mechanism, ...]
    recorded: Codes

    @cached_property
    def observations(self) -> Observations:
        sets = [recorded_sets(cardinality) for cardinality in self.network.cardinalities]
        return group_cases(self.network.names, self.network.levels, list(self.recorded), sets)

    def to_frame(self) -> pd.DataFrame:
        """A row per case."""
        columns = zip(self.network.names, self.network.levels, self.recorded, strict=True)
        return pd.DataFrame(
            {
                name: pd.array([*levels, None], dtype="str").take(codes.astype(np.intp))
                for name, levels, codes in columns
            }
        )


def draw_dataset(
    scenario: Scenario, seed: int, index: int, *, mechanism_index: int | None = None
) -> Dataset:
    """Data set number `index` of a study. Data sets with one `mechanism_index` share mechanisms."""
    network = scenario.load_network()
    rng = stream(seed, _MECHANISMS, index if mechanism_index is None else mechanism_index)
    mechanisms = tuple(random_mechanism(network, scenario, rng) for _ in range(scenario.mixtures))
    rng = stream(seed, _CASES, index)
    parts = np.array_split(sample_cases(network, scenario.n, rng), scenario.mixtures, axis=1)
    recorded = [
        mechanism.coarsen(part, rng) for mechanism, part in zip(mechanisms, parts, strict=True)
    ]
    return Dataset(network, mechanisms, np.concatenate(recorded, axis=1))


def simulate(
    network: Any = "asia",
    *,
    n: int = 5000,
    mu: float = 0.1,
    sigma: float = 0.05,
    mixtures: int = 1,
    max_parents: int = 2,
    mechanism: Literal["paper", "mar"] = "paper",
    rng: Seed = 0,
) -> pd.DataFrame:
    """Draw `n` cases from `network` and hide values by the paper's random mechanisms.

    `network` is a bundled network's name, a network file's path or a pgmpy network. `mu` and
    `sigma` are the mean and variance of each chance of being missing, and `mixtures` is l.
    """
    scenario = Scenario(load_network(network), n, mu, sigma, mixtures, max_parents, mechanism)
    return draw_dataset(scenario, root_seed(rng), 0).to_frame()
