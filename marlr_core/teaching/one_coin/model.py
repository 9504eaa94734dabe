"""One coin whose tosses may be hidden: the estimate, its limit, the likelihood and the bounds."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from marlr_core.arrays import Bools, Floats, Ints
from marlr_core.teaching.shared.shares import share


@dataclass(frozen=True)
class Coin:
    """The chance of heads (φ), and the chances that a head and a tail are seen (ψ_H, ψ_T)."""

    heads: float
    see_heads: float
    see_tails: float

    @property
    def is_mcar(self) -> bool:
        return self.see_heads == self.see_tails

    @property
    def limit(self) -> float | None:
        """Where the share of heads among the seen tosses settles; None if none is ever seen."""
        seen_heads = self.heads * self.see_heads
        return share(seen_heads, seen_heads + (1 - self.heads) * self.see_tails)


@dataclass(frozen=True)
class Tally:
    """All that an observer knows: the heads seen, the tails seen and the tosses hidden."""

    heads: int
    tails: int
    hidden: int

    @property
    def seen(self) -> int:
        return self.heads + self.tails

    @property
    def total(self) -> int:
        return self.seen + self.hidden

    @property
    def estimate(self) -> float | None:
        """The share of heads among the seen tosses, which is the best φ under MCAR."""
        return share(self.heads, self.seen)

    @property
    def seen_share(self) -> float | None:
        """The best ψ under MCAR."""
        return share(self.seen, self.total)

    @property
    def bounds(self) -> tuple[float, float]:
        """The share of heads among all tosses if no hidden toss, and if every one, is a head."""
        if not self.total:
            return 0.0, 1.0
        return self.heads / self.total, (self.heads + self.hidden) / self.total

    def completed(self, hidden_heads: float) -> float | None:
        """The share of heads among all tosses, given their share among the hidden ones."""
        return share(self.heads + hidden_heads * self.hidden, self.total)


@dataclass(frozen=True)
class Tosses:
    """What really happened, toss by toss."""

    heads: Bools
    seen: Bools

    @property
    def tally(self) -> Tally:
        return Tally(
            heads=int((self.heads & self.seen).sum()),
            tails=int((~self.heads & self.seen).sum()),
            hidden=int((~self.seen).sum()),
        )

    def running_estimate(self) -> tuple[Ints, Floats]:
        """The toss numbers from the first seen toss on, and the estimate after each."""
        seen = np.cumsum(self.seen)
        known = np.flatnonzero(seen)
        return known + 1, np.cumsum(self.heads & self.seen)[known] / seen[known]


def toss(coin: Coin, count: int, seed: int) -> Tosses:
    """Toss the coin. For one seed, more tosses extend the same run and a slider changes few."""
    face, cover = np.random.default_rng(seed).random((count, 2)).T
    heads = face < coin.heads
    return Tosses(heads, cover < np.where(heads, coin.see_heads, coin.see_tails))


def _log_likelihood(tally: Tally, seen_head: Floats, seen_tail: Floats) -> Floats:
    hidden = np.maximum(1 - seen_head - seen_tail, 0)
    return np.asarray(
        xlogy(tally.heads, seen_head) + xlogy(tally.tails, seen_tail) + xlogy(tally.hidden, hidden)
    )


def mcar_log_likelihood(tally: Tally, heads: Floats, see: Floats) -> Floats:
    """log L(φ, ψ) when heads and tails are seen with the same chance."""
    return _log_likelihood(tally, heads * see, (1 - heads) * see)


def free_log_likelihood(tally: Tally, heads: Floats, see_heads: Floats) -> Floats:
    """log L(φ, ψ_H, ψ_T) at the ψ_T that is best for each φ and ψ_H."""
    seen_head = heads * see_heads
    tails_among_rest = share(tally.tails, tally.tails + tally.hidden) or 0.0
    # ψ_T is at most 1, so a seen tail can't be likelier than a tail.
    seen_tail = np.minimum((1 - seen_head) * tails_among_rest, 1 - heads)
    return _log_likelihood(tally, seen_head, seen_tail)


def best_log_likelihood(tally: Tally) -> float:
    """The height of the MCAR peak and of the free ridge: both reproduce the tally exactly."""
    counts = np.array([tally.heads, tally.tails, tally.hidden])
    return float(xlogy(counts, counts / max(tally.total, 1)).sum())


def ridge(tally: Tally, points: int = 60) -> tuple[Floats, Floats]:
    """Values of φ from bound to bound, and the ψ_H with which each fits the tally perfectly."""
    low, high = tally.bounds
    heads = np.linspace(low, high, points)
    return heads, np.divide(low, heads, out=np.zeros(points), where=heads > 0)
