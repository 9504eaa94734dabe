"""The first way on from a rejection: keep the model, and name the mechanism that fits it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marlr_core.errors import InputError
from marlr_core.mar.network_test.sparse_mechanism import SparseFit

# Each column tried costs two more fits.
_MOST_TRIED, _MOST_NAMED = 4, 3
# A difference in BIC that Kass and Raftery (1995) call strong evidence.
_STRONG = 6.0


class Driver(NamedTuple):
    """A column's true value, or with `is_gap` whether it is missing."""

    column: str
    is_gap: bool


@dataclass(frozen=True, eq=False)
class GapRule:
    """In the fitted mechanism, `column` is missing more often when it is `level`.

    Attributes:
        when: What else its gaps depend on, each with the level at which `level` stands out most.
        rate: The share missing there, and `other_rate` that among the column's other levels.
        evidence: The BIC by which this beats the best rule without the column's own value.
        rival: What the gaps depend on in that rule.
    """

    column: str
    level: str
    when: tuple[tuple[Driver, str], ...]
    rate: float
    other_rate: float
    evidence: float
    rival: tuple[Driver, ...]

    @property
    def is_distinct(self) -> bool:
        """Whether the data tell this rule from its `rival`."""
        return self.evidence >= _STRONG


def name_mechanism(fit: SparseFit, rng: np.random.Generator) -> tuple[GapRule, ...]:
    """The columns whose gaps most clearly follow their own value. If none is clear, the best."""
    others = {
        node: tuple(parent for parent in parents if parent != fit.columns[node])
        for node, parents in fit.parents.items()
    }

    def dependence(node: int) -> float:
        return float(fit.cases.dependence(node, others[node], np.array([fit.columns[node]]))[0][0])

    tried = sorted(others, key=dependence, reverse=True)[:_MOST_TRIED]
    rules = [_rule(fit, node, others[node], rng) for node in tried if dependence(node) > 1e-6]
    rules.sort(key=lambda rule: -rule.evidence)
    return tuple([rule for rule in rules if rule.is_distinct][:_MOST_NAMED] or rules[:1])


def _rule(fit: SparseFit, node: int, others: tuple[int, ...], rng: np.random.Generator) -> GapRule:
    column, observations = fit.columns[node], fit.em.observations

    def driver(parent: int) -> Driver:
        return Driver(observations.names[fit.columns.get(parent, parent)], parent in fit.columns)

    counts = fit.cases.table([*others, column, node]) + 1e-12
    missing, totals = counts[..., 1], counts.sum(axis=-1)
    other_missing, other_totals = (c.sum(axis=-1, keepdims=True) - c for c in (missing, totals))
    other_totals = np.maximum(other_totals, 1e-12)
    rates, other_rates = missing / totals, other_missing / other_totals
    # The contrast to quote stands out most for its size, and is not a tiny one at 100%.
    contrasts = (rates - other_rates) / np.sqrt(1 / totals + 1 / other_totals)
    *context, level = cell = np.unravel_index(contrasts.argmax(), contrasts.shape)
    rival = fit.best_parents({node: ()})
    try:
        evidence = fit.bic - fit.refitted(rival, rng).bic
    except InputError:  # Too large to fit.
        evidence = 0.0
    return GapRule(
        column=observations.names[column],
        level=observations.levels[column][level],
        when=tuple(
            (driver(p), observations.levels[p][k]) for p, k in zip(others, context, strict=True)
        ),
        rate=float(rates[cell]),
        other_rate=float(other_rates[cell]),
        evidence=evidence,
        rival=tuple(map(driver, rival[node])),
    )
