"""The sampling variance of a sum under a survey design, and tests that a sum is zero."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc

from marlr_core.arrays import Floats, Ints
from marlr_core.table.design import Design


def covariance_of_sums(terms: Floats, design: Design) -> Floats:
    """Of the column sums of `terms`, which hold their weights already and have a row per case.

    Clusters count as drawn with replacement in their strata. One that is alone in its stratum
    varies around the mean of all, which errs on the safe side.
    """
    if design.is_simple:
        centred = (terms - terms.mean(axis=0)) * np.sqrt(len(terms) / max(len(terms) - 1, 1))
        return np.asarray(centred.T @ centred)
    strata = design.cluster_strata
    totals = _sums(terms, design.clusters)
    sizes = np.bincount(strata)[strata, None]
    centres = np.where(sizes > 1, _sums(totals, strata)[strata] / sizes, totals.mean(axis=0))
    centred = (totals - centres) * np.sqrt(sizes / np.maximum(sizes - 1, 1))
    return np.asarray(centred.T @ centred)


def zero_pvalue(sums: Floats, covariance: Floats, degrees_of_freedom: float) -> float:
    """Rao and Scott's second-order F test, which is the t test for one sum.

    It inverts nothing, so it holds with more sums than clusters. Give the sums one scale.
    """
    trace = np.trace(covariance)
    if not trace > 0:
        return 1.0
    rank = trace**2 / (covariance**2).sum()
    return float(fdtrc(rank, rank * degrees_of_freedom, sums @ sums / trace))


def _sums(terms: Floats, groups: Ints) -> Floats:
    members = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    return np.asarray(members @ terms)
