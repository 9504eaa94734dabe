"""From the resamples to p-values: for MAR under the model, and for the model itself."""

from dataclasses import dataclass

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.mar.network_test.model_check import misfit_scores
from marlr_core.mar.network_test.resampling import Resampling
from marlr_core.mar.network_test.scores import (
    EDGE_RESOLUTION,
    TOTAL_RESOLUTION,
    neg_log_pvalue,
    soft_maximum,
)
from marlr_core.monte_carlo import Rank, rank

# Deviances closer than this are ties: the searches don't resolve less.
TIE = 0.05
# The weight of all edges together, beside a weight of 1 for those that the holes point to.
_BACKGROUND = 0.25


@dataclass(frozen=True, eq=False)
class Calibration:
    """`combined` ranks LR and the edge scan together.

    `edge_pvalues` allow for the search over all edges.
    """

    combined: Rank
    lr: Rank
    scan: Rank
    model: Rank
    edge_scores: Floats
    edge_pvalues: Floats
    lr_varies: bool


def calibrate(resampling: Resampling) -> Calibration:
    deviances = resampling.deviances
    edges = neg_log_pvalue(deviances.edges, EDGE_RESOLUTION)
    scan, combined = mar_scores(resampling)
    weights = _edge_weights(resampling)
    weighted = edges + 2 * np.log(weights / weights.sum())
    strongest = weighted[1:].max(axis=1, initial=-np.inf)
    return Calibration(
        combined=rank(combined),
        lr=rank(deviances.lr, TIE),
        scan=rank(scan),
        model=rank(misfit_scores(resampling, edges[0])),
        edge_scores=weighted[0],
        edge_pvalues=(1 + (strongest[:, None] >= weighted[0]).sum(axis=0)) / len(edges),
        lr_varies=bool(np.ptp(deviances.lr) > TIE),
    )


def mar_scores(resampling: Resampling) -> tuple[Floats, Floats]:
    """The edge scan's score against MAR, and its sum with LR's, for each table."""
    deviances, observations = resampling.deviances, resampling.observations
    weights = _edge_weights(resampling)
    # An edge among complete columns can only be the model's fault.
    incomplete = set(np.flatnonzero(observations.coarse.any(axis=0)).tolist())
    weights *= [not incomplete.isdisjoint(columns) for columns in resampling.null.scan.columns]
    scan = soft_maximum(neg_log_pvalue(deviances.edges, EDGE_RESOLUTION), weights)
    # Where few rows repeat, LR says more about the fitted mechanism than about the table.
    repeated = 1 - len(observations.counts) / observations.n
    return scan, scan + repeated * neg_log_pvalue(deviances.lr, TOTAL_RESOLUTION)


def _edge_weights(resampling: Resampling) -> Floats:
    """Holes that depend on their own value and on another column's fake an edge between the two."""
    drivers = resampling.null.mechanism.drivers
    suspect = np.array(
        [a in drivers[b] or b in drivers[a] for *_, a, b in resampling.null.scan.columns], float
    )
    return np.asarray(suspect / max(suspect.sum(), 1) + _BACKGROUND / max(len(suspect), 1))
