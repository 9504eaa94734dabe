"""Names for the array types that the package passes around, and how to read a mask."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
# Unsigned, so that compiled loops skip the check for negative indices.
Indices: TypeAlias = NDArray[np.uint32]
# One level number per cell.
Codes: TypeAlias = NDArray[np.uint8]
# The same, with -1 for a cell that allows several.
SignedCodes: TypeAlias = NDArray[np.int8]
# One set of levels per cell: bit k is set when level k is possible.
Masks: TypeAlias = NDArray[np.uint64]

Seed: TypeAlias = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


def only_levels(masks: Masks) -> SignedCodes:
    """Each cell's level, or -1 where it allows several."""
    levels: SignedCodes = np.bitwise_count(masks - np.uint64(1)).view(np.int8)
    levels |= -(np.bitwise_count(masks) > 1).view(np.int8)
    return levels
