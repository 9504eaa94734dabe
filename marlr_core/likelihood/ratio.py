"""The statistic: LR = Lf + LL_FV − LL_sat = D_sat − D_car."""

from dataclasses import dataclass, field

import numpy as np

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.likelihood.bounds import bound_car, bound_saturated
from marlr_core.likelihood.car import fit_car
from marlr_core.likelihood.face_value import EmFit, fit_em, fit_unrestricted
from marlr_core.likelihood.overlap import find_overlap
from marlr_core.likelihood.restarts import INFORMED_STARTS, RestartPolicy, gap_tolerance
from marlr_core.likelihood.saturated import fit_aim
from marlr_core.networks.network import Network, Structure
from marlr_core.table.observations import Observations

_ROUNDING = 1e-10
# Distinct rows times columns. A fit takes up to 200 bytes for each, on every worker.
MAX_CELLS = 10_000_000


@dataclass(frozen=True, eq=False)
class LikelihoodRatio:
    """The statistic and its terms, per case, in nats.

    Attributes:
        lf: The best log-likelihood of a car mechanism's own parameters.
        ll_fv: The best face-value log-likelihood, reached by `em_network`.
        ll_sat: The best log-likelihood under any mechanism, reached by `aim_network`.
        lr: lf + ll_fv − ll_sat, at most 0.
        d_car: The model's distance from the data if MAR holds.
        d_sat: Its distance under the most favourable mechanism.
        duality_gap: The true Lf is at most this far below `lf`.
        converged: Whether all three searches met their tolerance.
        exact: If not, the rows overlapped too much to list: `lr` and `lf` are upper bounds, and
            `ll_sat` is a lower bound.
    """

    lr: float
    lf: float
    ll_fv: float
    ll_sat: float
    d_car: float
    d_sat: float
    duality_gap: float
    converged: bool
    exact: bool
    n_cases: float
    em_network: Network = field(repr=False)
    aim_network: Network = field(repr=False)


def require_fittable(observations: Observations) -> None:
    n_rows, n_columns = observations.masks.shape
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"The table has {n_rows:,} different rows in the model's {n_columns} columns, and a "
            f"network's limit at that width is {MAX_CELLS // n_columns:,}. Use fewer columns or "
            "levels, or a random sample of the rows."
        )


def compute_ratio(
    observations: Observations,
    structure: Structure,
    *,
    rng: Seed,
    policy: RestartPolicy = INFORMED_STARTS,
) -> LikelihoodRatio:
    require_fittable(observations)
    rng = np.random.default_rng(rng)
    saturated = structure.is_saturated(observations.cardinalities)
    em = fit_unrestricted(observations, structure) if saturated else None
    return ratio_from_em(em or fit_em(observations, structure, rng=rng, policy=policy), rng, policy)


def ratio_from_em(
    em: EmFit, rng: np.random.Generator, policy: RestartPolicy = INFORMED_STARTS
) -> LikelihoodRatio:
    """The other two terms, given the first."""
    observations = em.observations
    overlap = find_overlap(observations.masks)
    exact, tolerance = overlap is not None, gap_tolerance(observations)
    if overlap is None:
        car, aim = bound_car(em, rng), bound_saturated(em, rng, policy)
    else:
        car = fit_car(observations.shares, overlap.cell_starts, overlap.rows, tolerance)
        aim = fit_aim(em, observations.masks, overlap, rng, policy)

    d_sat, d_car = max(aim.divergence, 0.0), car.face_value - em.log_likelihood
    # D_sat was held to the divergence of EM's completion, which is also a floor under D_car. That
    # may lift FV* within its own gap. Anything more would be a fault, and is left to show.
    if d_car < d_sat <= d_car + car.gap + _ROUNDING:
        d_car = d_sat
    return LikelihoodRatio(
        lr=d_sat - d_car,
        lf=-observations.entropy - em.log_likelihood - d_car,
        ll_fv=em.log_likelihood,
        ll_sat=-observations.entropy - d_sat,
        d_car=d_car,
        d_sat=d_sat,
        duality_gap=car.gap,
        converged=em.converged and aim.converged and (not exact or car.gap <= 2 * tolerance),
        exact=exact,
        n_cases=observations.n,
        em_network=em.network,
        aim_network=em.circuit.layout.network(aim.parameters, observations.levels),
    )
