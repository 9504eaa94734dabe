"""Which single extra edge the data want most, judged on EM's expected counts."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from marlr_core.arrays import Floats, Ints
from marlr_core.learning.contingency import Cases
from marlr_core.networks.network import Structure

_MAX_TABLE = 500_000


@dataclass(frozen=True, eq=False)
class EdgeScan:
    """The model makes each variable independent of its `candidates`, given its parents."""

    structure: Structure
    candidates: tuple[Ints, ...]

    @classmethod
    def of(cls, structure: Structure, cardinalities: tuple[int, ...]) -> Self:
        ancestors: dict[int, set[int]] = {}
        for child in structure.order:
            ancestors[child] = {child}.union(*(ancestors[p] for p in structure.parents[child]))
        candidates = []
        for child, parents in enumerate(structure.parents):
            table = math.prod(cardinalities[member] for member in (*parents, child))
            others = [
                other
                for other, size in enumerate(cardinalities)
                if other not in parents
                and child not in ancestors[other]
                and min(size, cardinalities[child]) > 1
                and table * size <= _MAX_TABLE
                # With the same parents, the edge's two directions are one test.
                and not (other > child and set(structure.parents[other]) == set(parents))
            ]
            candidates.append(np.array(others, dtype=np.int64))
        return cls(structure, tuple(candidates))

    @cached_property
    def columns(self) -> list[tuple[int, ...]]:
        """For each edge in the order of `measure`: its child's parents, then its two ends."""
        return [
            (*self.structure.parents[child], other, child)
            for child, others in enumerate(self.candidates)
            for other in others.tolist()
        ]

    def measure(self, cases: Cases) -> Floats:
        """G² for each edge."""
        families = enumerate(zip(self.structure.parents, self.candidates, strict=True))
        return np.concatenate(
            [cases.dependence(child, parents, others)[0] for child, (parents, others) in families]
        )
