"""Whether a column that is left out predicts which values are missing in the others."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import hypergeom

from marlr_core.arrays import Floats
from marlr_core.reading.cells import Column

_LEVEL = 0.01


def predicted_columns(
    left_out: Sequence[Column], tested: Sequence[Column], weights: Floats | None
) -> dict[str, tuple[str, ...]]:
    """For each left-out column of few levels, the tested columns whose gaps it predicts.

    Each level, and being missing, is set against the rest by Fisher's exact test, which holds on
    sparse tables. Bonferroni's correction covers all the comparisons together.
    """
    gaps = {
        c.name: np.flatnonzero((c.codes < 0) | np.isin(c.codes, np.flatnonzero(c.is_set)))
        for c in tested
    }
    gaps = {name: rows for name, rows in gaps.items() if len(rows)}
    if not gaps:
        return {}
    predicted = {}
    for column in left_out:
        groups = column.codes + 1
        sizes = np.bincount(groups, weights).round()
        lacking = np.array(
            [
                np.bincount(groups[rows], None if weights is None else weights[rows], len(sizes))
                for rows in gaps.values()
            ]
        ).round()
        shape = sizes.sum(), lacking.sum(axis=1, keepdims=True), sizes
        # By symmetry, too few gaps in a group is too many recorded values there.
        fewer = hypergeom.sf(sizes - lacking - 1, shape[0], shape[0] - shape[1], sizes)
        tails = np.minimum(hypergeom.sf(lacking - 1, *shape), fewer).min(axis=1)
        pvalues = 2 * tails * np.count_nonzero(sizes) * len(gaps) * len(left_out)
        ranked = sorted(zip(pvalues, gaps, strict=True))
        predicted[column.name] = tuple(name for pvalue, name in ranked if pvalue <= _LEVEL)
    return predicted
