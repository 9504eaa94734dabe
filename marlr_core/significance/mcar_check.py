"""The MCAR check: does any column's missingness depend on another's recorded values?

It needs no model and no coding of the levels as numbers.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from marlr_core.arrays import Floats, Ints
from marlr_core.likelihood.circuit import only_levels
from marlr_core.significance.evidence import Rank, rank
from marlr_core.table.observations import Observations


class Link(NamedTuple):
    """Column `incomplete` is coarse at a rate that varies with the level of column `driver`."""

    incomplete: int
    driver: int
    pvalue: float
    rates: Floats
    totals: Ints


class McarCheck(NamedTuple):
    """`links` holds every pair, the strongest first, with p-values that allow for the search."""

    rank: Rank
    links: tuple[Link, ...]


def check_mcar(observations: Observations, n_draws: int, rng: np.random.Generator) -> McarCheck:
    """Rank the strongest pair's G² among shuffles that keep each pair's margins.

    Shuffling is exact however sparse the table. Pairs are shuffled apart from each other, which
    errs towards passing when columns go missing together.
    """
    levels, counts = only_levels(observations.masks), observations.counts
    # A partial cell depends on its own value even at random, so holes are preferred where any are.
    holes = np.where(observations.missing.any(axis=0), observations.missing, observations.coarse)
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
            strength = _strength(np.vstack([hidden, shuffled]), totals)
            np.maximum(strongest, strength, out=strongest)
            found.append((strength[0], incomplete, driver, hidden / np.maximum(totals, 1), totals))
    found.sort(key=lambda pair: -pair[0])
    links = (
        Link(incomplete, driver, rank(np.append(own, strongest[1:])).pvalue, rates, totals)
        for own, incomplete, driver, rates, totals in found
    )
    return McarCheck(rank(strongest), tuple(links))


def _strength(hidden: Floats, totals: Ints) -> Floats:
    """−log of the χ² tail of G², for each row of hidden counts by level."""

    def fit(missing: Floats, total: Floats | Ints) -> Floats:
        seen = total - missing
        return np.asarray(xlogy(missing, missing) + xlogy(seen, seen) - xlogy(total, total))

    g_squared = 2 * (fit(hidden, totals).sum(axis=1) - fit(hidden.sum(axis=1), totals.sum()))
    tail = chdtrc(np.count_nonzero(totals) - 1, np.maximum(g_squared, 0))
    # Where the tail underflows, G² / 2 carries on the order.
    return np.asarray(np.where(tail > 1e-300, -np.log(np.maximum(tail, 1e-300)), g_squared / 2))
