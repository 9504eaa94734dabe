"""The rule that takes the network test from its p-values to a verdict."""

from dataclasses import dataclass
from itertools import product

from marlr_core.mar.network_test.calibration import Calibration
from marlr_core.mar.verdict import MIN_CASES, MIN_INCOMPLETE, Reason
from marlr_core.monte_carlo import Rank
from marlr_core.networks.network import Structure
from marlr_core.table.observations import Observations


def obstacle(observations: Observations, structure: Structure) -> Reason | None:
    """What rules out a test before any resampling, if anything."""
    if not observations.coarse.any():
        return Reason.NOTHING_MISSING
    return Reason.SATURATED if structure.is_saturated(observations.cardinalities) else None


@dataclass(frozen=True, eq=False)
class Rule:
    observations: Observations
    calibration: Calibration
    mcar: Rank
    alpha: float

    @property
    def reason(self) -> Reason:
        return self._reason(*(rank.pvalue <= self.alpha for rank in self._ranks))

    @property
    def could_flip(self) -> bool:
        """Whether p-values within their Monte Carlo intervals would give another verdict."""
        outcomes = [{end <= self.alpha for end in rank.interval()} for rank in self._ranks]
        return any(self._reason(*o).verdict != self.reason.verdict for o in product(*outcomes))

    @property
    def _ranks(self) -> tuple[Rank, Rank, Rank]:
        return self.calibration.combined, self.calibration.model, self.mcar

    def _reason(self, rejects: bool, misfits: bool, not_mcar: bool) -> Reason:
        observations = self.observations
        # Rows that are nearly all different can leave LR at 0 while the edge scan still speaks.
        sparse = 2 * len(observations.counts) > observations.n
        if not self.calibration.lr_varies and not (sparse and (rejects or misfits)):
            return Reason.CONSTANT_STATISTIC
        if misfits:
            return Reason.NO_MECHANISM_FITS
        if rejects:
            return Reason.CONFLICT if not_mcar else Reason.GAPS_LOOK_RANDOM
        if 1 / (1 + self.calibration.combined.resamples) > self.alpha:
            return Reason.FEW_RESAMPLES
        if observations.n < MIN_CASES or observations.n_incomplete < MIN_INCOMPLETE:
            return Reason.FEW_CASES
        return Reason.NO_CONFLICT
