"""The rule that takes the network test from its p-values to a verdict."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from marlr_core.mar.network_test.calibration import Calibration
from marlr_core.mar.network_test.model_check import ModelChecks
from marlr_core.mar.network_test.stopping import outcomes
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
    """The checks are made only once a verdict needs them."""

    observations: Observations
    calibration: Calibration
    checks: ModelChecks
    alpha: float

    @cached_property
    def model(self) -> Rank:
        return self.checks.misfit(self.calibration)

    @property
    def rejects(self) -> bool:
        return self.calibration.combined.pvalue <= self.alpha

    def reason(self, mcar: Rank) -> Reason:
        leftover = self._leftover if self.rejects else None
        remains = None if leftover is None else leftover.pvalue <= self.alpha
        misfits, not_mcar = self.model.pvalue <= self.alpha, mcar.pvalue <= self.alpha
        return self._reason(self.rejects, misfits, remains, not_mcar)

    def is_settled(self, confidence: float, not_mcar: set[bool]) -> bool:
        """Whether all p-values within their Monte Carlo intervals give one verdict."""
        rejects = outcomes(self.calibration.combined, self.alpha, confidence)
        leftover = self._leftover if True in rejects else None
        possible = product(
            rejects,
            outcomes(self.model, self.alpha, confidence),
            {None} if leftover is None else outcomes(leftover, self.alpha, confidence),
            not_mcar,
        )
        return len({self._reason(*answers).verdict for answers in possible}) == 1

    @cached_property
    def _leftover(self) -> Rank | None:
        return self.checks.leftover(self.calibration)

    def _reason(self, rejects: bool, misfits: bool, remains: bool | None, not_mcar: bool) -> Reason:
        observations = self.observations
        # Rows that are nearly all different can leave LR at 0 while the edge scan still speaks.
        sparse = 2 * len(observations.counts) > observations.n
        if not self.calibration.lr_varies and not (sparse and (rejects or misfits)):
            return Reason.CONSTANT_STATISTIC
        if rejects and not_mcar and remains is not None:
            # Each sign alone blames a true model now and then, and would hide a true rejection.
            if misfits + remains + self.checks.edge_fits_better(self.calibration) < 2:
                return Reason.CONFLICT
            return Reason.NO_MECHANISM_FITS if misfits else Reason.EDGE_FITS_BETTER
        if misfits:
            return Reason.NO_MECHANISM_FITS
        if rejects:
            return Reason.CONFLICT if not_mcar else Reason.GAPS_LOOK_RANDOM
        if 1 / (1 + self.calibration.combined.resamples) > self.alpha:
            return Reason.FEW_RESAMPLES
        if observations.n < MIN_CASES or observations.n_incomplete < MIN_INCOMPLETE:
            return Reason.FEW_CASES
        return Reason.NO_CONFLICT
