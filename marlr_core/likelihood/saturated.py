"""D_sat, the model's distance from the data under the most favourable mechanism, by AI&M."""

import numpy as np

from marlr_core.arrays import Masks
from marlr_core.likelihood.alternation import Descent, Problem
from marlr_core.likelihood.circuit import compile_sets
from marlr_core.likelihood.face_value import EmFit
from marlr_core.likelihood.overlap import Overlap
from marlr_core.likelihood.restarts import RestartPolicy, tolerance_for

_LOOSEN = 0.05


def fit_aim(
    em: EmFit, masks: Masks, overlap: Overlap, rng: np.random.Generator, policy: RestartPolicy
) -> Descent:
    """Minimise KL(P_c ‖ P_θ) over the completions of the rows `masks`, which have `overlap`."""
    layout, n_cells = em.circuit.layout, len(overlap.masks)
    circuit = compile_sets(layout, np.concatenate([overlap.masks, masks[overlap.has_rest]]))
    whole_sets = np.where(overlap.has_rest, n_cells - 1 + overlap.has_rest.cumsum(), -1)
    problem = Problem(
        circuit, em.observations.shares, n_cells, overlap.row_starts, overlap.cells, whole_sets
    )
    tolerance = tolerance_for(problem, em.observations.n)
    # Most of AI&M's seeming local optima are parameters that EM left too near 0 to grow back.
    loosened = layout.loosened(em.parameters, _LOOSEN)
    best = problem.best_descent(policy.starts(problem, loosened, rng, em.observations), tolerance)
    # A run from EM's own fit and completion starts at or below D_car, which makes LR ≤ 0.
    if problem.descend(em.parameters, tolerance, max_iterations=1).divergence < best.divergence:
        return problem.descend(em.parameters, tolerance)
    return best
