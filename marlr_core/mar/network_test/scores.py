"""Deviances on a common scale, so that they can be added and compared.

Every function here takes the table itself in row 0 and its resamples below, and treats all rows
alike. That symmetry is what makes a rank a p-value, however the statistics were combined.
"""

import numpy as np
from scipy.special import log_ndtr, logsumexp

from marlr_core.arrays import Floats

# The least spread granted to the cube root of a deviance: of one edge, and of the whole table.
EDGE_RESOLUTION, TOTAL_RESOLUTION = 0.15, 0.03


def neg_log_pvalue(deviances: Floats, resolution: float, first: Floats | None = None) -> Floats:
    """About −log p for each χ²-like value, judged against the other rows of its column.

    Cube roots of such values are nearly normal. `resolution` is the least spread that they are
    granted, so that a column that hardly moves can't make rounding look like evidence. `first`
    is judged in place of row 0.
    """
    roots = np.cbrt(np.maximum(deviances, 0))
    judged = roots if first is None else np.vstack([np.cbrt(first), roots[1:]])
    # One rare case is far outside a column of zeros, yet says no more than its deviance.
    return np.asarray(np.minimum(neg_log_tail(judged, roots, resolution), 2 * judged**3))


def neg_log_tail(judged: Floats, values: Floats, resolution: float) -> Floats:
    """−log of the upper tail at `judged`, in a normal fitted to the other rows of `values`."""
    others = len(values) - 1
    mean = (values.sum(axis=0) - values) / others
    variance = np.maximum(((values**2).sum(axis=0) - values**2) / others - mean**2, 0)
    return np.asarray(-log_ndtr((mean - judged) / np.sqrt(variance + resolution**2)))


def soft_maximum(scores: Floats, weights: Floats) -> Floats:
    """Each row's largest score, less a toll for its weight, and helped by the runners-up."""
    if not weights.any():
        return np.zeros(len(scores))
    return np.asarray(2 * logsumexp(scores / 2, b=weights / weights.sum(), axis=1))
