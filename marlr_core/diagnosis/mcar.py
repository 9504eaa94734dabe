"""The MCAR check: does any column's missingness depend on another's recorded values?

It needs no model and no coding of the levels as numbers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from marlr_core.arrays import Floats, Ints, only_levels
from marlr_core.monte_carlo import Rank, rank
from marlr_core.table.observations import Observations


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


def check_mcar(observations: Observations, n_draws: int, rng: np.random.Generator) -> McarCheck:
    """Rank the strongest pair's G² among shuffles that keep each pair's margins.

    Shuffling is exact however sparse the table. Pairs are shuffled apart from each other, which
    errs towards passing when columns go missing together.
    """
    levels, counts = only_levels(observations.masks), observations.counts
    # A partial cell depends on its own value even at random, so holes are preferred where any are.
    has_missing = np.asarray(observations.missing.any(axis=0))
    holes = np.where(has_missing, observations.missing, observations.coarse)
    rows_with_holes = [np.flatnonzero(column) for column in holes.T]
    strongest, found = np.zeros(n_draws + 1), []
    for driver, cardinality in enumerate(observations.cardinalities):
        shifted = levels[:, driver] + 1  # The driver's own coarse cells go to 0, and are dropped.
        totals = np.bincount(shifted, counts, cardinality + 1)[1:].round().astype(np.int64)
        for incomplete, rows in enumerate(rows_with_holes):
            hidden = np.bincount(shifted[rows], counts[rows], cardinality + 1)[1:].round()
            if np.count_nonzero(totals) < 2 or not 0 < hidden.sum() < totals.sum():
                continue
            shuffled = rng.multivariate_hypergeometric(totals, int(hidden.sum()), n_draws)
            strength = _neg_log_pvalue(np.vstack([hidden, shuffled]), totals)
            np.maximum(strongest, strength, out=strongest)
            found.append((strength[0], incomplete, driver, hidden / np.maximum(totals, 1), totals))
    found.sort(key=lambda pair: -pair[0])
    pairs = (
        Dependence(
            columns=(observations.names[incomplete], observations.names[driver]),
            pvalue=rank(np.append(own, strongest[1:])).pvalue,
            levels=observations.levels[driver],
            rates=rates,
            totals=totals,
            partial=not has_missing[incomplete],
        )
        for own, incomplete, driver, rates, totals in found
    )
    return McarCheck(rank(strongest), tuple(pairs))


def _neg_log_pvalue(hidden: Floats, totals: Ints) -> Floats:
    """−log of the χ² tail of G², for each row of hidden counts by level."""

    def fit(missing: Floats, total: Floats | Ints) -> Floats:
        seen = total - missing
        return np.asarray(xlogy(missing, missing) + xlogy(seen, seen) - xlogy(total, total))

    g_squared = 2 * (fit(hidden, totals).sum(axis=1) - fit(hidden.sum(axis=1), totals.sum()))
    distinct, position = np.unique(g_squared, return_inverse=True)  # The tail is slow to compute.
    tail = chdtrc(np.count_nonzero(totals) - 1, np.maximum(distinct, 0))[position]
    # Where the tail underflows, G² / 2 carries on the order.
    return np.asarray(np.where(tail > 1e-300, -np.log(np.maximum(tail, 1e-300)), g_squared / 2))
