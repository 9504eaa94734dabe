"""The MCAR check: does any column's missingness depend on another's recorded values?

It needs no model and no coding of the levels as numbers.
"""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from marlr_core.arrays import Floats, Ints, only_levels
from marlr_core.monte_carlo import Rank, rank
from marlr_core.parallel import Progress, collect
from marlr_core.table.observations import Observations

MCAR_DRAWS = 999
# Shuffled counts in all: about half a second's worth.
_WORK = 4_000_000


@dataclass(frozen=True, eq=False)
class Dependence:
    """The first of `columns` has gaps at a rate that varies with the level of the second.

    `rates` and `totals` have an entry for each of the second column's `levels`. The gaps are
    missing cells, or with `partial` sets of levels. `pvalue` allows for the search over all pairs.
    """

    columns: tuple[str, str]
    pvalue: float
    levels: tuple[str, ...]
    rates: Floats
    totals: Ints
    partial: bool


class McarCheck(NamedTuple):
    """`pairs` holds every pair of columns that could be tested, the strongest first."""

    rank: Rank
    pairs: tuple[Dependence, ...]

    def significant(self, alpha: float) -> tuple[Dependence, ...]:
        """The strongest significant dependence of each incomplete column."""
        strongest: dict[str, Dependence] = {}
        for pair in self.pairs:
            if pair.pvalue <= alpha:
                strongest.setdefault(pair.columns[0], pair)
        return tuple(strongest.values())


def affordable_draws(observations: Observations) -> int:
    """`MCAR_DRAWS`, or as few as 99 where there are very many pairs of columns and levels."""
    cells = int(np.count_nonzero(observations.coarse_shares)) * sum(observations.cardinalities)
    return int(np.clip(_WORK // max(cells, 1) // 100 * 100 - 1, 99, MCAR_DRAWS))


def check_mcar(
    observations: Observations,
    n_draws: int,
    rng: np.random.Generator,
    progress: Progress | None = None,
) -> McarCheck:
    """Rank the strongest pair's G² among shuffles that keep each pair's margins.

    Shuffling is exact however sparse the table. Pairs are shuffled apart from each other, which
    errs towards passing when columns go missing together.
    """
    # A partial cell depends on its own value even at random, so holes are preferred where any are.
    has_missing = np.asarray(observations.missing.any(axis=0))
    holes = np.where(has_missing, observations.missing, observations.coarse)
    task = partial(_pairs_of, observations, list(map(np.flatnonzero, holes.T)), n_draws)
    drivers = list(enumerate(rng.spawn(len(observations.names))))
    shuffles, pairs_by_driver = zip(*collect(task, drivers, "MCAR check", progress), strict=True)
    strongest = np.max(shuffles, axis=0)
    pairs = (
        Dependence(
            columns=(observations.names[incomplete], observations.names[driver]),
            pvalue=rank(np.append(own, strongest[1:])).pvalue,
            levels=observations.levels[driver],
            rates=hidden / np.maximum(totals, 1),
            totals=totals,
            partial=not has_missing[incomplete],
        )
        for own, incomplete, driver, hidden, totals in sorted(
            chain(*pairs_by_driver), key=lambda pair: -pair[0]
        )
    )
    return McarCheck(rank(strongest), tuple(pairs))


def _pairs_of(
    observations: Observations,
    rows_with_holes: list[Ints],
    n_draws: int,
    task: tuple[int, np.random.Generator],
) -> tuple[Floats, list[tuple[float, int, int, Ints, Ints]]]:
    """One driver's strongest pair in the table and in each shuffle, and all of its pairs."""
    (driver, rng), counts = task, observations.counts
    size = len(observations.levels[driver]) + 1
    # The driver's own coarse cells go to 0, and are dropped.
    shifted = only_levels(observations.masks[:, driver]) + 1
    totals = np.bincount(shifted, counts, size)[1:].round().astype(np.int64)
    strongest, found = np.zeros(n_draws + 1), []
    for incomplete, rows in enumerate(rows_with_holes):
        hidden = np.bincount(shifted[rows], counts[rows], size)[1:].round().astype(np.int64)
        if np.count_nonzero(totals) < 2 or not 0 < hidden.sum() < totals.sum():
            continue
        # Drawing the holes one by one is the quicker way while there are few to a level.
        is_few = hidden.sum() < 10 * len(totals) and totals.sum() < 10**6
        shuffled = rng.multivariate_hypergeometric(
            totals, int(hidden.sum()), n_draws, method="count" if is_few else "marginals"
        )
        g_squared = _g_squared(np.vstack([hidden, shuffled]), totals)
        np.maximum(strongest, g_squared, out=strongest)
        found.append((g_squared[0], incomplete, hidden))
    # All of a driver's pairs have the same degrees of freedom.
    freedom = max(int(np.count_nonzero(totals)) - 1, 1)
    strengths = _neg_log_pvalue(np.array([own for own, _, _ in found]), freedom).tolist()
    return _neg_log_pvalue(strongest, freedom), [
        (strength, incomplete, driver, hidden, totals)
        for strength, (_, incomplete, hidden) in zip(strengths, found, strict=True)
    ]


def _g_squared(hidden: Ints, totals: Ints) -> Floats:
    """For each row of hidden counts by level."""

    def fit(missing: Ints, total: Ints) -> Floats:
        return _x_log_x(missing) + _x_log_x(total - missing) - _x_log_x(total)

    return np.asarray(2 * (fit(hidden, totals).sum(axis=1) - fit(hidden[0].sum(), totals.sum())))


def _x_log_x(counts: Ints) -> Floats:
    return np.asarray(counts * np.log(np.maximum(counts, 1)))


def _neg_log_pvalue(g_squared: Floats, freedom: int) -> Floats:
    distinct, position = np.unique(g_squared, return_inverse=True)  # The tail is slow to compute.
    tail = chdtrc(freedom, np.maximum(distinct, 0))[position]
    # Where the tail underflows, G² / 2 carries on the order.
    return np.asarray(np.where(tail > 1e-300, -np.log(np.maximum(tail, 1e-300)), g_squared / 2))
