"""A table's statistics beside those of tables drawn from its fitted model under MAR."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from marlr_core.arrays import Floats
from marlr_core.learning.contingency import Cases
from marlr_core.learning.expected_counts import expected_cases
from marlr_core.likelihood.face_value import EmFit, fit_em
from marlr_core.likelihood.ratio import LikelihoodRatio, ratio_from_em
from marlr_core.mar.network_test.direction import Direction
from marlr_core.mar.network_test.edge_scan import EdgeScan
from marlr_core.mar.network_test.null_mechanism import fit_null_mechanism
from marlr_core.mar.network_test.null_sampler import NullSampler
from marlr_core.networks.network import Network, Structure
from marlr_core.parallel import Progress, collect, stream
from marlr_core.table.observations import Observations

_PSEUDO_COUNTS = np.array([0.001, 0.01, 0.03, 0.07, 0.15])
# Apart from the streams of simulated data, so that one seed can serve for both.
_RESAMPLES = 100


class Statistics(NamedTuple):
    """A row per table. All but `directed` are deviances: 2N times a distance per case."""

    lr: Floats
    d_sat: Floats
    directed: Floats
    edges: Floats


@dataclass(frozen=True, eq=False)
class NullModel:
    """All that a worker needs to draw and measure one resample."""

    sampler: NullSampler
    scan: EdgeScan
    direction: Direction | None
    n: int
    seed: int


class Resampling:
    """Holds the table's own statistics, and as many resamples' as have been asked for."""

    def __init__(self, observations: Observations, structure: Structure, seed: int) -> None:
        self.observations, self.mechanism = observations, fit_null_mechanism(observations)
        rng = np.random.default_rng(seed)
        em, self.fit, cases = _fit(observations, structure, rng)
        self.null = NullModel(
            NullSampler(_smoothed(em.network, cases), self.mechanism),
            EdgeScan.of(structure, observations.cardinalities),
            Direction.of(em, rng),
            round(observations.n),
            seed,
        )
        self._rows = [_measure(self.null, self.fit, cases)]

    @property
    def count(self) -> int:
        return len(self._rows) - 1

    def extend(self, n_resamples: int, progress: Progress | None) -> None:
        """Go on to `n_resamples`, on the workers."""
        done = self.count

        def report(stage: str, more: int, _: int) -> None:
            if progress:
                progress(stage, done + more, n_resamples)

        self._rows += collect(
            partial(_resample, self.null), range(done, n_resamples), "Resampling", report
        )

    @property
    def null_distribution(self) -> Floats:
        """LR per case in each resample."""
        return self.statistics.lr[1:] / (-2 * self.observations.n)

    @property
    def statistics(self) -> Statistics:
        """Row 0 is the table itself."""
        stacked = np.array(self._rows)
        return Statistics(stacked[:, 0], stacked[:, 1], stacked[:, 2], stacked[:, 3:])


def _resample(null: NullModel, index: int) -> Floats:
    rng = stream(null.seed, _RESAMPLES, index)
    _, fit, cases = _fit(null.sampler.draw(null.n, rng), null.scan.structure, rng)
    return _measure(null, fit, cases)


def _fit(
    observations: Observations, structure: Structure, rng: np.random.Generator
) -> tuple[EmFit, LikelihoodRatio, Cases]:
    em = fit_em(observations, structure, rng=rng)
    return em, ratio_from_em(em, rng), expected_cases(em, rng)


def _measure(null: NullModel, fit: LikelihoodRatio, cases: Cases) -> Floats:
    scale = 2 * fit.n_cases
    directed = null.direction.measure(fit.em_network, cases) if null.direction else 0.0
    return np.concatenate(
        [[-scale * fit.lr, scale * fit.d_sat, directed], null.scan.measure(cases)]
    )


def _smoothed(network: Network, cases: Cases) -> Network:
    """EM's network, with a fraction of a case added to every cell of its tables.

    A fit has zeros where the truth has rare events. Resamples without those would be tidier than
    any real table, which then looks like a misfit. Each table picks its own fraction, so that a
    deterministic one stays so.
    """
    tables = []
    for child, table in enumerate(network.tables):
        expected = cases.table([*network.structure.parents[child], child])
        counts = expected.sum(axis=-1, keepdims=True) * table
        counts += max(_PSEUDO_COUNTS, key=partial(_marginal_likelihood, counts))
        tables.append(counts / counts.sum(axis=-1, keepdims=True))
    return Network(network.structure, network.levels, tuple(tables))


def _marginal_likelihood(counts: Floats, pseudo_count: float) -> float:
    """The Dirichlet-multinomial log-likelihood of a table of counts, but for a constant."""
    prior = pseudo_count * counts.shape[-1]
    cells = gammaln(counts + pseudo_count) - gammaln(pseudo_count)
    return float(cells.sum() - (gammaln(counts.sum(axis=-1) + prior) - gammaln(prior)).sum())
