"""Each term against the paper's own definition, solved by a general optimiser."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.networks.network import Structure
from marlr_core.table.observations import group_cases

STATES = list(product(range(2), range(3)))
LEVELS = (("a", "b"), ("x", "y", "z"))


def tiny_table(seed):
    """Random sets of levels, partial ones too, and which of the six states each row holds."""
    rng = np.random.default_rng(seed)
    sets = [np.arange(1, 4, dtype=np.uint64), np.arange(1, 8, dtype=np.uint64)]
    columns = [rng.integers(3, size=9), rng.integers(7, size=9)]
    table = group_cases(("A", "B"), LEVELS, columns, sets, rng.integers(1, 40, 9).astype(float))
    holds = [[a >> i & 1 and b >> k & 1 for i, k in STATES] for a, b in table.masks.tolist()]
    return table, np.array(holds, dtype=float)


def independent(free):
    second = np.exp([0, *free[1:3]])
    return np.outer([expit(free[0]), expit(-free[0])], second / second.sum()).ravel()


def maximum(objective, starts, **options):
    runs = [
        minimize(
            lambda x: -objective(x),
            start,
            method="SLSQP",
            options={"ftol": 1e-12, "maxiter": 500},
            **options,
        )
        for start in starts
    ]
    return max(-run.fun for run in runs if run.success)


def fit_of(table):
    return compute_ratio(table, Structure.from_edges(table.names, []), rng=0)


@pytest.mark.parametrize("seed", range(6))
def test_lf_solves_equations_4_and_5(seed):
    table, holds = tiny_table(seed)
    best = maximum(
        lambda chances: table.shares @ np.log(chances),
        [np.full(len(holds), 1 / len(holds))],
        bounds=[(1e-9, 1)] * len(holds),
        constraints={"type": "ineq", "fun": lambda chances: 1 - chances @ holds},
    )
    assert fit_of(table).lf == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_ll_fv_is_the_face_value_maximum(seed):
    table, holds = tiny_table(seed)
    best = maximum(lambda free: table.shares @ np.log(holds @ independent(free)), [np.zeros(3)])
    assert fit_of(table).ll_fv == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_ll_sat_is_the_maximum_over_all_mechanisms(seed):
    table, holds = tiny_table(seed)
    pairs = np.nonzero(holds)

    def mechanism(x):
        chances = np.zeros(holds.shape)
        chances[pairs] = x[3:]
        return chances

    rng = np.random.default_rng(seed)
    best = maximum(
        lambda x: table.shares @ np.log(mechanism(x) @ independent(x[:3]) + 1e-300),
        [np.r_[rng.normal(size=3), np.full(len(pairs[0]), 0.1)] for _ in range(3)],
        bounds=[(-25, 25)] * 3 + [(0, 1)] * len(pairs[0]),
        constraints={"type": "ineq", "fun": lambda x: 1 - mechanism(x).sum(axis=0)},
    )
    assert fit_of(table).ll_sat == pytest.approx(best, abs=1e-6)
