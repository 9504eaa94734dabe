"""EM's expected complete data, as a weighted table."""

import numpy as np

from marlr_core.arrays import Codes, Floats, Ints, Masks
from marlr_core.kernels import kernel
from marlr_core.learning.contingency import Cases
from marlr_core.likelihood.face_value import EmFit
from marlr_core.networks.network import Network
from marlr_core.networks.sampling import table_rows
from marlr_core.table.observations import Observations

# Completions times columns. Past this, draws are the cheaper way on a table as wide as Alarm.
_MAX_LISTED = 1_000_000
# Draws add noise of their own, so a table with few incomplete cases gets more of them for each.
_DRAWS, _FEWEST_EACH, _MOST_EACH = 20_000, 4, 16


def expected_cases(em: EmFit, rng: np.random.Generator) -> Cases:
    """Exact where the rows' completions can be listed, and otherwise a few draws per case."""
    observations = em.observations
    if observations.n_states.sum() * len(observations.names) <= _MAX_LISTED:
        return listed_cases(em.network, observations)
    each = np.clip(_DRAWS // max(observations.n_incomplete, 1), _FEWEST_EACH, _MOST_EACH)
    # However large the counts, the draws stay within a multiple of the distinct rows.
    most = max(5 * _DRAWS // len(observations.counts), _MOST_EACH)
    draws = np.ceil(np.minimum(observations.counts * each, most)).astype(np.int64)
    draws[observations.n_states == 1] = 1
    rows = np.repeat(np.arange(len(draws)), draws)
    sizes = np.array(observations.cardinalities)
    return Cases(em.impute(rows, rng), sizes, (observations.counts / draws)[rows])


def listed_cases(network: Network, observations: Observations) -> Cases:
    """Each row's count, spread over all of its states in proportion to their probability."""
    n_states = observations.n_states.astype(np.int64)
    codes = np.empty((len(network.names), n_states.sum()), np.uint8)
    _list_states(observations.masks, n_states, codes)
    weights = state_probabilities(network, codes) + 1e-300
    totals = np.add.reduceat(weights, n_states.cumsum() - n_states)
    weights /= np.repeat(totals, n_states)
    weights *= np.repeat(observations.counts, n_states)
    return Cases(codes, np.array(network.cardinalities), weights)


def state_probabilities(network: Network, codes: Codes) -> Floats:
    """P(x) for the state in each column of `codes`."""
    chances = np.ones(codes.shape[1])
    for child, table in enumerate(network.tables):
        family = [codes[member] for member in (*network.structure.parents[child], child)]
        chances *= table.take(table_rows(family, table.shape))
    return chances


@kernel
def _list_states(masks: Masks, n_states: Ints, codes: Codes) -> None:
    first = 0
    for row in range(len(masks)):
        stop, run = first + n_states[row], 1
        for variable in range(masks.shape[1]):
            # Each level in turn, `run` times over, like one wheel of an odometer.
            mask, place, n_levels = masks[row, variable], first, 0
            while place < stop:
                left, level, n_levels = mask, 0, 0
                while left:
                    if left & np.uint64(1):
                        for _ in range(run):
                            codes[variable, place] = level
                            place += 1
                        n_levels += 1
                    left >>= np.uint64(1)
                    level += 1
            run *= n_levels
        first = stop
