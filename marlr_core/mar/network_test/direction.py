"""Where to look: the departure from the model that the table's own gaps predict.

If the gaps come from a sparse non-MAR mechanism, their pattern says which states EM will find too
often and which too seldom. A one-sided test of that is sharper than a search in all directions.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from marlr_core.arrays import Codes, Floats, Masks
from marlr_core.learning.contingency import Cases
from marlr_core.learning.expected_counts import listed_cases, state_probabilities
from marlr_core.likelihood.face_value import EmFit, counts_under_mar, probabilities
from marlr_core.mar.network_test.sparse_mechanism import fit_sparse, with_gap_nodes
from marlr_core.networks.network import Network
from marlr_core.table.observations import Observations, recorded_sets

# States times patterns of gaps, all of which are listed: ten incomplete columns of two levels.
_MAX_LISTED = 2**20
# Every resample lists the states again.
_MAX_STATES = 50_000
# Both chosen on tuning data (docs/method.md). A parent is cheaper than under BIC, since a false
# one costs a prediction little. The fraction of a case keeps an empty cell's logarithm finite.
_PRICE, _PSEUDO_COUNT = 4.0, 0.2
_LEAST_COUNT = 1e-3


@dataclass(frozen=True, eq=False)
class Direction:
    """`tilt` holds, for each of the `states`, the log of its predicted count over the model's."""

    states: Codes
    tilt: Floats

    @classmethod
    def of(cls, em: EmFit, rng: np.random.Generator) -> Self | None:
        """None for a table whose states can't be listed, or that has no missing cell."""
        observations, network = em.observations, em.network
        sizes, has_gaps = observations.cardinalities, np.asarray(observations.missing.any(axis=0))
        n_states = math.prod(sizes)
        n_listed = max(n_states * 2 ** int(has_gaps.sum()), int(observations.n_states.sum()))
        if n_states > _MAX_STATES or n_listed > _MAX_LISTED:
            return None
        # The mechanism sees the gaps but not the misfit, which is left as independent evidence.
        if (counts := counts_under_mar(em)) is None:
            return None
        levels = _all_rows([np.arange(size, dtype=np.uint64) for size in sizes])
        states = levels.T.astype(np.uint8, "C")
        modelled = observations.n * state_probabilities(network, states)
        # As in the paper, what the car parameters leave of a state is recorded in full.
        rest = modelled - _state_counts(network, replace(observations, counts=counts))
        is_left = rest > _LEAST_COUNT
        under_mar = replace(
            observations,
            masks=np.vstack([observations.masks, np.uint64(1) << levels[is_left]]),
            counts=np.append(counts, rest[is_left]) + 1e-100,
        )
        if not (fit := fit_sparse(under_mar, network, rng, _PRICE)):
            return None

        masks = _all_rows(
            [recorded_sets(k)[: k + gap] for k, gap in zip(sizes, has_gaps, strict=True)]
        )
        rows = replace(observations, masks=masks, counts=np.ones(len(masks)))
        chances = probabilities(fit.em.network, with_gap_nodes(rows, [*fit.columns.values()]).masks)
        predicted = _state_counts(network, replace(rows, counts=observations.n * chances))
        return cls(states, np.log((predicted + _PSEUDO_COUNT) / (modelled + _PSEUDO_COUNT)))

    def measure(self, network: Network, cases: Cases) -> float:
        """The score of the face-value likelihood for tilting `network`, EM's fit to `cases`."""
        modelled = cases.weights.sum() * state_probabilities(network, self.states)
        return float((_by_state(cases) - modelled) @ self.tilt)


def _state_counts(network: Network, observations: Observations) -> Floats:
    return _by_state(listed_cases(network, observations))


def _by_state(cases: Cases) -> Floats:
    cells = cases.cells(range(len(cases.sizes)))
    return np.bincount(cells, cases.weights, cases.sizes.prod()).astype(np.float64, copy=False)


def _all_rows(columns: list[Masks]) -> Masks:
    """Every combination of the columns' values, with the last column changing fastest."""
    rows = np.empty((1, 0), np.uint64)
    for values in columns:
        rows = np.column_stack([rows.repeat(len(values), axis=0), np.tile(values, len(rows))])
    return rows
