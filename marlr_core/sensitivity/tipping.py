"""The answer under MAR, and as the open cases depart from what MAR predicts for them."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import brentq

from marlr_core.arrays import Floats, Masks
from marlr_core.likelihood.face_value import fit_em, probabilities
from marlr_core.networks.network import Network, Structure
from marlr_core.parallel import Progress, collect, stream
from marlr_core.sensitivity.estimates import wilson
from marlr_core.sensitivity.question import Target, meets, within
from marlr_core.table.observations import Observations

# Past half a million distinct cells, fewer resamples keep the work level.
_RESAMPLES, _FEWEST_RESAMPLES, _RESAMPLED_CELLS = 100, 25, 50_000_000
LARGEST_ODDS_RATIO = 1000.0
ODDS_RATIOS = np.geomspace(1 / LARGEST_ODDS_RATIO, LARGEST_ODDS_RATIO, 61)


@dataclass(frozen=True, eq=False)
class Imputation:
    """The cases under MAR. Each pair is (for the event, against it).

    `settled` counts the cases that no missing value can move. `chances` has a pair for each open
    row; what it leaves to 1 is the chance of falling outside the condition.
    """

    settled: Floats
    open_cases: Floats
    chances: Floats

    def counts(self, odds_ratio: float) -> Floats:
        tilted = self.chances * np.sqrt([odds_ratio, 1 / odds_ratio])
        outside = np.maximum(1 - self.chances.sum(axis=1), 0)
        return np.asarray(self.settled + self.open_cases / (tilted.sum(axis=1) + outside) @ tilted)

    def probability(self, odds_ratio: float) -> float:
        counts = self.counts(odds_ratio)
        return float(counts[0] / counts.sum())

    def curve(self) -> Floats:
        return np.array([self.probability(odds_ratio) for odds_ratio in ODDS_RATIOS])


@dataclass(frozen=True, eq=False)
class Tipping:
    """`variances` are the answer's sampling variances at `ODDS_RATIOS`."""

    imputation: Imputation
    variances: Floats

    def at(self, odds_ratio: float) -> float:
        return self.imputation.probability(odds_ratio)

    def interval(self, odds_ratio: float) -> tuple[float, float]:
        """Wilson's interval, for as many complete cases as would give the resamples' variance."""
        share = self.at(odds_ratio)
        variance = np.interp(np.log(odds_ratio), np.log(ODDS_RATIOS), self.variances)
        most = self.imputation.counts(odds_ratio).sum()
        worth = share * (1 - share) / variance if variance > 0 else most
        return wilson(share, float(np.clip(worth, self.imputation.settled.sum(), most)))

    def tipping_point(self, threshold: float) -> float | None:
        """The odds ratio at which the answer equals `threshold`, if `ODDS_RATIOS` spans one."""
        if not self.at(ODDS_RATIOS[0]) < threshold < self.at(ODDS_RATIOS[-1]):
            return None
        reach = np.log(LARGEST_ODDS_RATIO)
        return float(
            np.exp(brentq(lambda shift: self.at(np.exp(shift)) - threshold, -reach, reach))
        )


def fit_tipping(
    observations: Observations,
    structure: Structure,
    target: Target,
    seed: int,
    progress: Progress | None,
) -> Tipping:
    task = partial(_imputed, observations, structure, target, seed)
    (imputation,) = collect(task, [0], "Fitting under MAR", progress)
    resample = partial(_resampled_curve, observations, structure, target, seed)
    count = min(_RESAMPLES, max(_FEWEST_RESAMPLES, _RESAMPLED_CELLS // observations.masks.size))
    curves = collect(resample, range(1, count + 1), "Resampling for intervals", progress)
    return Tipping(imputation, np.var(curves, axis=0, ddof=1))


def _resampled_curve(
    observations: Observations, structure: Structure, target: Target, seed: int, index: int
) -> Floats:
    """Rubin's Bayesian bootstrap, which loses no row and takes counts that are not whole."""
    counts = np.maximum(stream(seed, index, 0).gamma(observations.counts), 1e-12)
    return _imputed(replace(observations, counts=counts), structure, target, seed, index).curve()


def _imputed(
    observations: Observations, structure: Structure, target: Target, seed: int, index: int
) -> Imputation:
    masks, counts = observations.masks, observations.counts
    is_open, is_for = target.open_rows(masks), within(masks, target.both)
    is_against = within(masks, target.given) & ~is_for & ~is_open
    chances = np.empty((0, 2))
    if is_open.any():
        network = fit_em(observations, structure, rng=stream(seed, index, 1)).network
        chances = _chances(network, masks[is_open], target)
    return Imputation(np.array([counts @ is_for, counts @ is_against]), counts[is_open], chances)


def _chances(network: Network, masks: Masks, target: Target) -> Floats:
    possible = meets(masks, target.both)
    sets = np.concatenate([masks, masks & target.given, masks[possible] & target.both])
    whole, given, found = np.split(probabilities(network, sets), [len(masks), 2 * len(masks)])
    both = np.zeros(len(masks))
    both[possible] = found
    return np.column_stack([both / whole, np.maximum(given - both, 0) / whole])
