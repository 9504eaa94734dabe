"""The far tail of a sum of scores over the cases with a gap, if the gaps fall at random.

With thousands of tests, p-values near one in a million must be right. The normal curve is not,
where gaps are rare or few cases carry the score. A Poisson curve of the same shape is.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammainc, xlog1py

from marlr_core.arrays import Bools, Floats

# A Poisson curve of this mean is the normal one, as far out as p-values matter.
_NORMAL = 1e6


@dataclass(frozen=True, eq=False)
class Score:
    """Sums with their second, third and fourth cumulants when the gaps are shuffled."""

    total: Floats
    variance: Floats
    third: Floats
    fourth: Floats

    @classmethod
    def of(cls, total: Floats, powers: list[Floats], cases: Floats, gaps: Floats) -> Self:
        """`powers` sums the centred scores' squares, cubes and fourth powers over all `cases`."""
        squares, cubes, fourths = powers
        cases = np.maximum(cases, 2)
        rate = gaps / cases
        spread = rate * (1 - rate)
        return cls(
            total,
            spread * squares * cases / (cases - 1),
            spread * (1 - 2 * rate) * cubes,
            spread * (1 - 6 * spread) * (fourths - 3 * squares**2 / cases)
            - 6 * (spread * squares) ** 2 / cases,
        )

    @property
    def is_testable(self) -> Bools:
        return np.asarray(self.variance > 1e-9)

    @property
    def pvalue(self) -> Floats:
        """Two-sided."""
        z, mean = self._as_poisson()
        return np.where(z > 0, np.minimum(2 * gammainc(mean + z * np.sqrt(mean), mean), 1), 1)

    @property
    def deviance(self) -> Floats:
        """z², less what the skew explains."""
        z, mean = self._as_poisson()
        excess = z / np.sqrt(mean)
        return np.asarray(2 * mean * (xlog1py(1 + excess, excess) - excess))

    def _as_poisson(self) -> tuple[Floats, Floats]:
        """|z|, and the mean of a Poisson curve whose upper tail is as heavy as this side."""
        variance = np.where(self.is_testable, self.variance, np.inf)
        skewness = np.sign(self.total) * self.third / variance**1.5
        heaviness = np.maximum(skewness, 0) ** 2 + np.maximum(
            self.fourth / variance**2 - skewness**2, 0
        )
        return np.abs(self.total) / np.sqrt(variance), 1 / np.maximum(heaviness, 1 / _NORMAL)


def centred_ranks(mass: Floats) -> Floats:
    """The middle of each group, from −½ to ½. Groups run along the first axis."""
    below = np.cumsum(mass, axis=0) - mass / 2
    return np.asarray(below / np.maximum(mass.sum(axis=0), 1e-300) - 0.5)
