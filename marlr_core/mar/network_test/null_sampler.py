"""Tables drawn from a network and a MAR mechanism.

Equal cases travel together, and are split by binomial draws at each variable and each step of the
mechanism. So time and memory follow the distinct rows, whatever their counts.
"""

import math

import numpy as np

from marlr_core.arrays import Codes, Floats, Ints, Masks
from marlr_core.kernels import kernel
from marlr_core.mar.network_test.null_mechanism import NullMechanism
from marlr_core.networks.network import Network
from marlr_core.table.observations import Observations, group_cases

# The columns of a plan, which has a row per choice: first each variable's level, then how each
# incomplete column is recorded. A choice has WIDTH outcomes with a listed chance, and one more.
_COLUMN, _LEVELS, _WIDTH, _CHANCES, _SETS, _PARENTS, _PARENTS_END = range(7)


class NullSampler:
    def __init__(self, network: Network, mechanism: NullMechanism) -> None:
        self.network, self._cell_sets = network, mechanism.sets
        sizes, tables = network.cardinalities, network.tables
        # A case's state holds its true levels, then its recorded cells, then their kinds.
        choices = [
            (i, network.structure.parents[i], tables[i][..., :-1], np.full(sizes[i], ~np.uint64(0)))
            for i in network.structure.order
        ]
        for step in mechanism.steps:
            coarse = mechanism.sets[step.column][sizes[step.column] :]
            choices.append(
                (step.column, tuple(len(sizes) + p for p in step.parents), step.chance, coarse)
            )
        plan, axes = [], list[tuple[int, int]]()
        n_chances = n_sets = 0
        for column, parents, chance, sets in choices:
            shape, ends = chance.shape, (len(axes), len(axes) + len(parents))
            plan.append((column, sizes[column], shape[-1], n_chances, n_sets, *ends))
            axes += [(parent, math.prod(shape[k + 1 :])) for k, parent in enumerate(parents)]
            n_chances, n_sets = n_chances + chance.size, n_sets + len(sets)
        self._program = (
            np.array(plan),
            np.array(axes, dtype=np.int64).reshape(-1, 2),
            np.concatenate([chance.ravel() for _, _, chance, _ in choices]),
            np.concatenate([sets for *_, sets in choices]),
        )

    def draw(self, n: int, rng: np.random.Generator) -> Observations:
        names, levels = self.network.names, self.network.levels
        recorded, counts = _draw(*self._program, len(names), n, rng)
        return group_cases(names, levels, list(recorded.T.copy()), self._cell_sets, counts)


@kernel
def _draw(
    plan: Ints,
    axes: Ints,
    chances: Floats,
    sets: Masks,
    n_columns: int,
    n: int,
    rng: np.random.Generator,
) -> tuple[Codes, Floats]:
    """Walk the tree of choices depth first. Returns each leaf's recorded cells, and its count."""
    recorded, counts = np.empty((4096, n_columns), np.uint8), np.empty(4096)
    state = np.zeros(3 * n_columns, np.int64)
    # At each depth: the cases left to place, the next outcome, and the chance of all that remain.
    left, following = np.zeros(len(plan), np.int64), np.zeros(len(plan), np.int64)
    remaining = np.ones(len(plan))
    left[0], depth, n_leaves = n, 0, 0
    while depth >= 0:
        if left[depth] == 0:
            depth -= 1
            continue
        column, width, row = plan[depth, _COLUMN], plan[depth, _WIDTH], plan[depth, _CHANCES]
        for axis in range(plan[depth, _PARENTS], plan[depth, _PARENTS_END]):
            row += state[axes[axis, 0]] * axes[axis, 1]
        outcome, count = following[depth], left[depth]
        uniform = rng.random() * remaining[depth] if count == 1 else 0.0
        while outcome < width:
            holds = sets[plan[depth, _SETS] + outcome] >> np.uint64(state[column]) & np.uint64(1)
            chance = chances[row + outcome] * holds
            if count == 1:
                uniform -= chance
                if uniform < 0.0:
                    break
            elif chance > 0.0:
                taken = rng.binomial(count, chance / max(remaining[depth], chance))
                remaining[depth] -= chance
                if taken:
                    count = taken
                    break
            outcome += 1
        left[depth] -= count
        following[depth] = outcome + 1

        if depth < n_columns:
            state[column] = state[n_columns + column] = outcome
        elif outcome < width:
            state[n_columns + column] = plan[depth, _LEVELS] + outcome
            state[2 * n_columns + column] = 1 + (outcome > 0)
        else:
            state[n_columns + column], state[2 * n_columns + column] = state[column], 0
        if depth + 1 < len(plan):
            depth += 1
            left[depth], following[depth], remaining[depth] = count, 0, 1.0
            continue
        if n_leaves == len(counts):
            recorded = np.concatenate((recorded, recorded))
            counts = np.concatenate((counts, counts))
        for column in range(n_columns):
            recorded[n_leaves, column] = state[n_columns + column]
        counts[n_leaves] = count
        n_leaves += 1
    return recorded[:n_leaves], counts[:n_leaves]
