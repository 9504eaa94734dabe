"""LL_FV, the likelihood that ignores the mechanism, maximised by EM."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from marlr_core.arrays import Codes, Floats, Ints, Masks, Seed
from marlr_core.likelihood.alternation import Problem
from marlr_core.likelihood.car import fit_car
from marlr_core.likelihood.circuit import SCALE, Circuit, compile_sets, draw_completions
from marlr_core.likelihood.layout import layout_of
from marlr_core.likelihood.overlap import find_overlap
from marlr_core.likelihood.restarts import (
    INFORMED_STARTS,
    RestartPolicy,
    gap_tolerance,
    tolerance_for,
)
from marlr_core.networks.network import Network, Structure
from marlr_core.table.observations import Observations

_HIDDEN_RESTARTS = 4


@dataclass(frozen=True, eq=False)
class EmFit:
    """`log_likelihood` is LL_FV per case."""

    observations: Observations
    circuit: Circuit
    parameters: Floats
    log_likelihood: float
    converged: bool

    @cached_property
    def network(self) -> Network:
        return self.circuit.layout.network(self.parameters, self.observations.levels)

    @property
    def row_probabilities(self) -> Floats:
        """P(U_j) under the fit, for each distinct row."""
        return self.circuit.evaluate(self.parameters)[1] / SCALE

    @property
    def n_free_parameters(self) -> int:
        """One fewer than the entries of each distribution in the tables."""
        return len(self.parameters) - (len(self.circuit.layout.row_starts) - 1)

    @property
    def aic(self) -> float:
        return 2 * self.n_free_parameters - 2 * self.observations.n * self.log_likelihood

    def impute(self, rows: Ints, rng: np.random.Generator) -> Codes:
        """One completion of each of `rows`, drawn from the fitted posterior. A row per variable."""
        return draw_completions(self.circuit, self.observations.masks, self.parameters, rows, rng)


def probabilities(network: Network, masks: Masks) -> Floats:
    """P(U) for the set U in each row of `masks`."""
    layout = layout_of(network.structure, network.cardinalities)
    return compile_sets(layout, masks).evaluate(layout.flatten(network))[1] / SCALE


def fit_em(
    observations: Observations,
    structure: Structure,
    *,
    rng: Seed,
    policy: RestartPolicy = INFORMED_STARTS,
    start: Network | None = None,
) -> EmFit:
    """The best of several EM runs, or the one run from `start`, a network of this structure."""
    layout = layout_of(structure, observations.cardinalities)
    circuit = compile_sets(layout, observations.masks)
    n_rows = len(observations.counts)
    no_cells = np.zeros(n_rows + 1, dtype=np.uint32)
    problem = Problem(circuit, observations.shares, 0, no_cells, no_cells[:0], np.arange(n_rows))
    rng = np.random.default_rng(rng)
    starts = policy.starts(problem, layout.uniform(), rng, observations, _HIDDEN_RESTARTS)
    best = problem.best_descent(
        starts if start is None else [layout.loosened(layout.flatten(start), 0.001)],
        tolerance_for(problem, observations.n),
    )
    # With no overlap the divergence is Σ m_j log(m_j / P(U_j)).
    log_likelihood = -observations.entropy - best.divergence
    return EmFit(observations, circuit, best.parameters, log_likelihood, best.converged)


def counts_under_mar(em: EmFit) -> Floats | None:
    """N · P_θ(U_j) · λ_j: the rows' counts if the model and the best car mechanism held exactly.

    None when the rows overlap too much to list.
    """
    observations = em.observations
    if (overlap := find_overlap(observations.masks)) is None:
        return None
    tolerance = gap_tolerance(observations)
    car = fit_car(observations.shares, overlap.cell_starts, overlap.rows, tolerance)
    return np.asarray(observations.counts * em.row_probabilities / car.covered)


def fit_unrestricted(observations: Observations, structure: Structure) -> EmFit | None:
    """The fit of a saturated `structure`: FV*'s own distribution, which EM only creeps towards.

    None when the rows overlap too much to list.
    """
    overlap = find_overlap(observations.masks)
    if overlap is None:
        return None
    layout = layout_of(structure, observations.cardinalities)
    tolerance = gap_tolerance(observations)
    car = fit_car(observations.shares, overlap.cell_starts, overlap.rows, tolerance)
    alone = np.diff(overlap.row_starts) == 0
    support = compile_sets(layout, np.concatenate([overlap.masks, observations.masks[alone]]))
    counts = support.expected_counts(layout.uniform(), np.append(car.masses, car.covered[alone]))
    # The trace keeps every distribution defined, and every parameter off 0.
    parameters = layout.loosened(layout.normalised(counts + 1e-100), 1e-14)
    circuit = compile_sets(layout, observations.masks)
    log_likelihood = observations.shares @ np.log(circuit.evaluate(parameters)[1] / SCALE)
    return EmFit(observations, circuit, parameters, float(log_likelihood), car.gap <= 2 * tolerance)
