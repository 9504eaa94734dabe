"""The settings of a simulation."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

from marlr_core.errors import InputError
from marlr_core.networks.models import load_network
from marlr_core.networks.network import Network

MAX_CASES = 10_000_000
MAX_MIXTURES = 1000
MAX_EXTRA_PARENTS = 5


@dataclass(frozen=True)
class Scenario:
    """A network and a family of coarsening mechanisms.

    `mu` and `sigma` are the mean and the *variance* of the Beta distribution behind each chance of
    being missing; `sigma=0` is MCAR. `mixtures` is the paper's l. Each observation node has up to
    `max_parents` parents beyond its first. Under "paper" the first is the variable itself; under
    "mar" all are recorded values of other variables.
    """

    network: str | Network = "asia"
    n: int = 5000
    mu: float = 0.1
    sigma: float = 0.05
    mixtures: int = 1
    max_parents: int = 2
    mechanism: Literal["paper", "mar"] = "paper"

    def __post_init__(self) -> None:
        require_whole("The number of cases", self.n, 1, MAX_CASES)
        require_whole("The number of mixtures", self.mixtures, 1, min(self.n, MAX_MIXTURES))
        require_whole("The number of extra parents", self.max_parents, 0, MAX_EXTRA_PARENTS)
        if not all(isinstance(value, Real) for value in (self.mu, self.sigma)):
            raise InputError(f"μ and σ must be numbers, not {self.mu!r} and {self.sigma!r}.")
        if not 0 <= self.mu <= 1:
            raise InputError(f"μ is a chance, so it must lie between 0 and 1, not {self.mu}.")
        limit = largest_sigma(self.mu)
        # The slack keeps σ = 0.09 at μ = 0.1 out, whichever way the product rounds.
        if self.sigma != 0 and not 0 < self.sigma < limit * (1 - 1e-12):
            raise InputError(
                f"σ = {self.sigma:g} is impossible. It is the variance of a chance with mean "
                f"μ = {self.mu:g}, so it runs from 0 to just below μ(1 − μ) = {limit:.6g}."
            )
        if self.mechanism not in ("paper", "mar"):
            raise InputError(f"The mechanism must be 'paper' or 'mar', not {self.mechanism!r}.")

    def load_network(self) -> Network:
        return load_network(self.network)


def largest_sigma(mu: float) -> float:
    """The variance that a Beta distribution with mean `mu` approaches but cannot reach."""
    return mu * (1 - mu)


def require_whole(what: str, value: int, lowest: int, highest: int) -> None:
    if not isinstance(value, Integral) or not lowest <= value <= highest:
        raise InputError(
            f"{what} must be a whole number from {lowest} to {highest:,}, not {value}."
        )
