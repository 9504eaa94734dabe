"""A structure's tables laid out in one flat vector, with an order to sum the variables out in."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from marlr_core.arrays import Floats, Ints
from marlr_core.errors import InputError
from marlr_core.networks.network import Network, Structure

MAX_PARAMETERS = 2_000_000


@dataclass(frozen=True, eq=False)
class Layout:
    """Variable i's table starts at `offsets[i]`, and its distributions at `row_starts`.

    `family_starts` cuts `members` and `strides` into each table's axes. Members are counted in
    `elimination_order`, and sorted by it.
    """

    structure: Structure
    shapes: tuple[tuple[int, ...], ...]
    offsets: Ints
    row_starts: Ints
    elimination_order: Ints
    cardinalities: Ints
    family_starts: Ints
    members: Ints
    strides: Ints

    @cached_property
    def _widths(self) -> Ints:
        return np.diff(self.row_starts)

    def flatten(self, network: Network) -> Floats:
        return np.concatenate([table.ravel() for table in network.tables], dtype=np.float64)

    def network(self, parameters: Floats, levels: tuple[tuple[str, ...], ...]) -> Network:
        bounds = self.offsets.tolist()
        tables = (
            parameters[start:stop].reshape(shape)
            for start, stop, shape in zip(bounds, bounds[1:], self.shapes, strict=False)
        )
        return Network(self.structure, levels, tuple(tables))

    def normalised(self, weights: Floats) -> Floats:
        totals = np.add.reduceat(weights, self.row_starts[:-1])
        return np.asarray(weights / totals.repeat(self._widths))

    def uniform(self) -> Floats:
        return np.asarray((1 / self._widths).repeat(self._widths))

    def loosened(self, parameters: Floats, share: float) -> Floats:
        """`parameters` moved a `share` of the way to uniform, and so away from 0."""
        return (1 - share) * parameters + share * self.uniform()

    def random(self, rng: np.random.Generator) -> Floats:
        """Each distribution drawn uniformly from its simplex."""
        return self.normalised(rng.standard_exponential(self.offsets[-1]))


@lru_cache(maxsize=32)
def layout_of(structure: Structure, cardinalities: tuple[int, ...]) -> Layout:
    families = [(*parents, child) for child, parents in enumerate(structure.parents)]
    shapes = tuple(tuple(cardinalities[member] for member in family) for family in families)
    sizes = [math.prod(shape) for shape in shapes]
    if sum(sizes) > MAX_PARAMETERS:
        raise InputError(
            f"The model's tables would hold {sum(sizes):.2g} probabilities, and the limit is "
            f"{MAX_PARAMETERS:,}. Give {structure.names[sizes.index(max(sizes))]!r} fewer "
            "parents, or use fewer levels."
        )
    offsets = np.cumsum([0, *sizes])
    rows = [np.arange(offsets[i], offsets[i + 1], shape[-1]) for i, shape in enumerate(shapes)]
    order = _elimination_order(families, cardinalities)
    axes = [
        axis
        for family, shape in zip(families, shapes, strict=True)
        for axis in sorted(
            (order.index(member), math.prod(shape[position + 1 :]))
            for position, member in enumerate(family)
        )
    ]
    members, strides = np.array(axes).T.copy()
    return Layout(
        structure,
        shapes,
        offsets,
        np.concatenate([*rows, offsets[-1:]]),
        np.array(order),
        np.array(cardinalities)[order],
        np.cumsum([0, *map(len, families)]),
        members,
        strides,
    )


def _elimination_order(
    families: list[tuple[int, ...]], cardinalities: tuple[int, ...]
) -> list[int]:
    """Greedy minimum fill-in on the moral graph, keeping neighbours together where it is free."""
    neighbours: dict[int, set[int]] = {child: set() for child in range(len(families))}
    for family in families:
        for member in family:
            neighbours[member] |= set(family) - {member}
    last_touched = dict.fromkeys(neighbours, -1)

    def cost(variable: int) -> tuple[int, int, int]:
        around = neighbours[variable]
        fill = sum(
            cardinalities[a] * cardinalities[b]
            for a, b in combinations(around, 2)
            if b not in neighbours[a]
        )
        return fill, -last_touched[variable], len(around)

    order: list[int] = []
    while neighbours:
        variable = min(neighbours, key=cost)
        around = neighbours.pop(variable)
        for other in around:
            neighbours[other] = (neighbours[other] | around) - {other, variable}
            last_touched[other] = len(order)
        order.append(variable)
    return order
