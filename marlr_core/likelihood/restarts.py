"""How hard the two fits search: their starts and when they stop."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.likelihood.alternation import Problem
from marlr_core.table.observations import Observations

# The work of one iteration on Asia with 5,000 cases, the yardstick for "cheap".
_ASIA_SIZE = 3000
_MAX_RESTARTS = 8
# A variable that is hardly ever seen makes the uniform start a saddle, and brings local optima.
_HIDDEN_SHARE = 0.8
# On 300 tables of 5,000 cases from three networks, restarts never moved LR by as much as 1e-4.
_MANY_CASES = 2000


@dataclass(frozen=True)
class RestartPolicy:
    """With `informed`, a fit starts from a good guess and then restarts at random."""

    informed: bool

    def starts(
        self,
        problem: Problem,
        guess: Floats,
        rng: np.random.Generator,
        observations: Observations,
        if_hidden: int = 0,
    ) -> Iterator[Floats]:
        """Small problems cost least, so they get most restarts, and tables with local optima more.

        There are at least `if_hidden` restarts when a variable is hardly ever seen.
        """
        restarts = 1
        if self.informed:
            yield guess
            hidden = observations.coarse_shares.max() > _HIDDEN_SHARE
            work = 2 * _ASIA_SIZE if hidden or observations.n < _MANY_CASES else _ASIA_SIZE / 10
            restarts = max(if_hidden * hidden, min(_MAX_RESTARTS, round(work / problem.size)))
        for _ in range(restarts):
            yield problem.circuit.layout.random(rng)


INFORMED_STARTS = RestartPolicy(informed=True)
SINGLE_RANDOM_START = RestartPolicy(informed=False)


def tolerance_for(problem: Problem, n_cases: float) -> float:
    """A gain per case that is far below LR's sampling noise, and tighter where that's cheap."""
    sparsity = min(len(problem.shares) / n_cases, 1.0)
    affordable = 2e-7 * (problem.size / _ASIA_SIZE) ** 2
    return max(1e-12, min(3e-6 * sparsity + 1e-5 * sparsity**2, affordable))


def gap_tolerance(observations: Observations) -> float:
    """The duality gap to stop at. FV*'s real error is nearer the square of it."""
    n_rows = len(observations.counts)
    large_and_sparse = n_rows > 2000 and 2 * n_rows > observations.n
    return 1e-4 if large_and_sparse else max(1e-9, min(1e-6, 0.01 / observations.n))
