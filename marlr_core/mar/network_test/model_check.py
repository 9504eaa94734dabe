"""The model check: evidence that no mechanism at all makes the model fit."""

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.errors import InputError
from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.mar.network_test.resampling import Resampling
from marlr_core.mar.network_test.scores import EDGE_RESOLUTION, TOTAL_RESOLUTION, neg_log_pvalue
from marlr_core.networks.network import Structure
from marlr_core.table.observations import Observations

# Each costs a fit, and a real misfit shows among the first few conflicts.
_LOCAL_CHECKS = 8


def misfit_scores(resampling: Resampling, edge_scores: Floats) -> Floats:
    """About −log p for each table, from its whole or from a few of its columns.

    D_sat of a wide table sees little, since its rows hardly overlap. So the top conflicts are
    checked by D_sat of their own columns alone. That is at most the G² of the complete data
    whatever the mechanism, and is judged against the resamples' G².
    """
    deviances, scan = resampling.deviances, resampling.null.scan
    unexplained = np.zeros(len(edge_scores))
    for edge in np.argsort(-edge_scores)[:_LOCAL_CHECKS]:
        local = _local_misfit(resampling.observations, scan.columns[edge])
        unexplained[edge] = min(local, deviances.edges[0, edge])
    edges = neg_log_pvalue(deviances.edges, EDGE_RESOLUTION, unexplained)
    local_scores = edges.max(axis=1, initial=0) - np.log(max(len(unexplained), 1))
    return np.asarray(np.maximum(neg_log_pvalue(deviances.d_sat, TOTAL_RESOLUTION), local_scores))


def _local_misfit(observations: Observations, columns: tuple[int, ...]) -> float:
    """2N · D_sat for "the last two columns are independent given the others"."""
    margin = observations.margin(columns)
    given = len(columns) - 2
    parents = tuple(tuple(range(min(position, given))) for position in range(len(columns)))
    try:
        fit = compute_ratio(margin, Structure(margin.names, parents), rng=0)
    except InputError:  # Too large to check, which is no evidence against the model.
        return 0.0
    return 2 * margin.n * fit.d_sat if fit.exact else 0.0
