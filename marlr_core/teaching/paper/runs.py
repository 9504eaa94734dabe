"""What the experiments share: one computation of LR, and lists that fill as results arrive."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.likelihood.restarts import INFORMED_STARTS, SINGLE_RANDOM_START
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario

Value = TypeVar("Value")

# Yields function(item) for each item, in order: `parallel.run_tasks`, or the dashboard's cache.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Generator[Any, None, None]]
Steps: TypeAlias = Generator[None, None, None]

ALPHA = 0.05
# A tenth of a nat over 5,000 cases. Values closer than this differ only by where a fit stopped.
_TIE = 2e-5


class Experiment(Protocol):
    @property
    def series(self) -> Sequence["Series[Any]"]: ...

    def run(self, mapper: Mapper) -> Steps:
        """Fill `series`, pausing after each result."""

    def reading(self) -> str:
        """What the finished results show."""


@dataclass(frozen=True)
class Run:
    """Data set `index` of a study. With a `start`, each fit has just that one random start."""

    scenario: Scenario
    seed: int
    index: int
    mechanism: int | None = None
    start: int | None = None


@dataclass
class Series(Generic[Value]):
    label: str
    planned: int
    values: list[Value] = field(default_factory=list)


def statistic(run: Run) -> float:
    dataset = draw_dataset(run.scenario, run.seed, run.index, mechanism_index=run.mechanism)
    policy = INFORMED_STARTS if run.start is None else SINGLE_RANDOM_START
    rng = run.seed if run.start is None else [run.seed, run.start]
    return compute_ratio(dataset.observations, dataset.network.structure, rng=rng, policy=policy).lr


def fill(
    mapper: Mapper,
    function: Callable[[Any], Value],
    plan: Iterable[tuple[Series[Value], Sequence[Any]]],
) -> Steps:
    """Append `function` of each item to its series, by turns, so that all grow together."""
    turns = zip_longest(*([(series, item) for item in items] for series, items in plan))
    jobs = [job for turn in turns for job in turn if job]
    with closing(mapper(function, [item for _, item in jobs])) as results:
        for (series, _), result in zip(jobs, results, strict=True):
            series.values.append(result)
            yield


def study_runs(scenario: Scenario, seed: int, datasets: int) -> list[Run]:
    return [Run(scenario, seed, index) for index in range(datasets)]


def left_tail(series: Series[float]) -> float:
    """The 5% point. That of MCAR data sets is the paper's critical value κ."""
    return float(np.quantile(series.values, ALPHA))


def share_below(series: Series[float], reference: Series[float]) -> float:
    """The share that the paper's test rejects, with κ from `reference`."""
    return float(np.mean(np.array(series.values) < left_tail(reference) - _TIE))


def signed(value: float, decimals: int = 4) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")
