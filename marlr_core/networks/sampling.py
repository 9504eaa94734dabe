"""Complete cases drawn from a network."""

from collections.abc import Sequence

import numpy as np

from marlr_core.arrays import Codes, Ints
from marlr_core.networks.network import Network


def sample_cases(network: Network, n: int, rng: np.random.Generator) -> Codes:
    """Level numbers, with a row per variable and a column per case."""
    cases = np.zeros((len(network.names), n), dtype=np.uint8)
    for variable in network.structure.order:
        table = network.tables[variable]
        parents = [cases[parent] for parent in network.structure.parents[variable]]
        row = table_rows(parents, table.shape[:-1])
        cumulative = table.reshape(-1, table.shape[-1]).cumsum(axis=1)
        uniform = rng.random(n)
        for threshold in cumulative.T[:-1] / cumulative[:, -1]:
            cases[variable] += uniform >= threshold.take(row)
    return cases


def table_rows(columns: Sequence[Codes], shape: Sequence[int]) -> Ints:
    """Each case's position in a flattened table with an axis per column."""
    if not columns:
        return np.zeros(1, dtype=np.int64)
    row = columns[0].astype(np.int64)
    for column, size in zip(columns[1:], shape[1:], strict=True):
        row *= size
        row += column
    return row
