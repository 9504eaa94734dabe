"""From the resamples to p-values: for MAR under the model, and for the model itself."""

from dataclasses import dataclass

import numpy as np

from marlr_core.arrays import Floats
from marlr_core.errors import InputError
from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.networks.network import Structure
from marlr_core.significance.evidence import Rank, rank, soft_maximum, surprise
from marlr_core.significance.resampling import Resampling
from marlr_core.table.observations import Observations

# Deviances closer than this are ties: the searches don't resolve less.
TIE = 0.05
_EDGE_RESOLUTION, _TOTAL_RESOLUTION = 0.15, 0.03
# The weight of all edges together, beside a weight of 1 for those that the holes point to.
_BACKGROUND = 0.25
_LOCAL_CHECKS = 8


@dataclass(frozen=True, eq=False)
class Calibration:
    """`combined` ranks LR and the edge scan together.

    `edge_pvalues` allow for the search over all edges. `lead` is how far the table's evidence
    stands above every resample's, in nats.
    """

    combined: Rank
    lr: Rank
    scan: Rank
    model: Rank
    edge_strengths: Floats
    edge_pvalues: Floats
    lead: float
    lr_varies: bool


def calibrate(resampling: Resampling) -> Calibration:
    measures = resampling.measures
    edges = surprise(measures.edges, _EDGE_RESOLUTION)
    scan, combined = mar_evidence(resampling)
    weights = _edge_weights(resampling)
    weighted = edges + 2 * np.log(weights / weights.sum())
    strongest = weighted[1:].max(axis=1, initial=-np.inf)
    return Calibration(
        combined=rank(combined),
        lr=rank(measures.lr, TIE),
        scan=rank(scan),
        model=rank(_misfit_evidence(resampling, edges[0])),
        edge_strengths=weighted[0],
        edge_pvalues=(1 + (strongest[:, None] >= weighted[0]).sum(axis=0)) / len(edges),
        lead=float(combined[0] - combined[1:].max()),
        lr_varies=bool(np.ptp(measures.lr) > TIE),
    )


def mar_evidence(resampling: Resampling) -> tuple[Floats, Floats]:
    """The edge scan's evidence against MAR, and its sum with LR's, for each table."""
    measures, observations = resampling.measures, resampling.observations
    weights = _edge_weights(resampling)
    # An edge among complete columns can only be the model's fault.
    incomplete = set(np.flatnonzero(observations.coarse.any(axis=0)).tolist())
    weights *= [not incomplete.isdisjoint(columns) for columns in resampling.null.scan.columns]
    scan = soft_maximum(surprise(measures.edges, _EDGE_RESOLUTION), weights)
    # Where few rows repeat, LR says more about the fitted mechanism than about the table.
    repeated = 1 - len(observations.counts) / observations.n
    return scan, scan + repeated * surprise(measures.lr, _TOTAL_RESOLUTION)


def _edge_weights(resampling: Resampling) -> Floats:
    """Holes that depend on their own value and on another column's fake an edge between the two."""
    drivers = resampling.null.mechanism.drivers
    suspect = np.array(
        [a in drivers[b] or b in drivers[a] for *_, a, b in resampling.null.scan.columns], float
    )
    return np.asarray(suspect / max(suspect.sum(), 1) + _BACKGROUND / max(len(suspect), 1))


def _misfit_evidence(resampling: Resampling, edge_surprises: Floats) -> Floats:
    """Evidence that no mechanism rescues the model: in the whole table, or in a few columns.

    D_sat of a wide table sees little, since its rows hardly overlap. So the top conflicts are
    checked by D_sat of their own columns alone. That is at most the G² of the complete data
    whatever the mechanism, and is judged against the resamples' G².
    """
    measures, scan = resampling.measures, resampling.null.scan
    unexplained = np.zeros(len(edge_surprises))
    for edge in np.argsort(-edge_surprises)[:_LOCAL_CHECKS]:
        local = _local_misfit(resampling.observations, scan.columns[edge])
        unexplained[edge] = min(local, measures.edges[0, edge])
    edges = surprise(measures.edges, _EDGE_RESOLUTION, unexplained)
    local_evidence = edges.max(axis=1, initial=0) - np.log(max(len(unexplained), 1))
    return np.asarray(np.maximum(surprise(measures.d_sat, _TOTAL_RESOLUTION), local_evidence))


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
