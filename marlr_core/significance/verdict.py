"""The four verdicts, and the rule that chooses among them."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from itertools import product

from marlr_core.networks.network import Structure
from marlr_core.significance.calibration import Calibration
from marlr_core.significance.evidence import Rank
from marlr_core.table.observations import Observations

# With less than this, the test rejects hardly more often than by chance, so a pass means nothing.
MIN_CASES, MIN_INCOMPLETE = 50, 20


class Verdict(StrEnum):
    UNTESTABLE = "untestable"
    MODEL_MISFIT = "model-misfit"
    MAR_REJECTED = "mar-rejected"
    NOT_REJECTED = "not-rejected"


class Ground(Enum):
    """Why a verdict was reached."""

    NOTHING_MISSING = auto()
    SATURATED = auto()
    FLAT = auto()
    FEW_RESAMPLES = auto()
    FEW_CASES = auto()
    NO_MECHANISM_FITS = auto()
    HOLES_LOOK_RANDOM = auto()
    MODEL_FROM_DATA = auto()
    CONFLICT = auto()
    NO_CONFLICT = auto()

    @property
    def verdict(self) -> Verdict:
        match self:
            case Ground.NO_CONFLICT:
                return Verdict.NOT_REJECTED
            case Ground.CONFLICT:
                return Verdict.MAR_REJECTED
            case Ground.NO_MECHANISM_FITS | Ground.HOLES_LOOK_RANDOM | Ground.MODEL_FROM_DATA:
                return Verdict.MODEL_MISFIT
            case _:
                return Verdict.UNTESTABLE


def obstacle(observations: Observations, structure: Structure) -> Ground | None:
    """What rules out a test before any resampling, if anything."""
    if not observations.coarse.any():
        return Ground.NOTHING_MISSING
    varying = {i for i, size in enumerate(observations.cardinalities) if size > 1}
    edges = sum(len(varying.intersection(structure.parents[child])) for child in varying)
    return Ground.SATURATED if 2 * edges == len(varying) * (len(varying) - 1) else None


@dataclass(frozen=True, eq=False)
class Rule:
    observations: Observations
    calibration: Calibration
    mcar: Rank
    alpha: float
    learned: bool

    @property
    def ground(self) -> Ground:
        return self._ground(*(rank.pvalue <= self.alpha for rank in self._ranks))

    @property
    def could_flip(self) -> bool:
        """Whether p-values within their Monte Carlo intervals would give another verdict."""
        outcomes = [{end <= self.alpha for end in rank.interval()} for rank in self._ranks]
        return any(self._ground(*o).verdict != self.ground.verdict for o in product(*outcomes))

    @property
    def _ranks(self) -> tuple[Rank, Rank, Rank]:
        return self.calibration.combined, self.calibration.model, self.mcar

    def _ground(self, rejects: bool, misfits: bool, not_mcar: bool) -> Ground:
        observations = self.observations
        # Rows that are nearly all different can leave LR at 0 while the edge scan still speaks.
        sparse = 2 * len(observations.counts) > observations.n
        if not self.calibration.lr_varies and not (sparse and (rejects or misfits)):
            return Ground.FLAT
        if misfits:
            return Ground.NO_MECHANISM_FITS
        if rejects and self.learned:
            return Ground.MODEL_FROM_DATA
        if rejects:
            return Ground.CONFLICT if not_mcar else Ground.HOLES_LOOK_RANDOM
        if 1 / (1 + self.calibration.combined.resamples) > self.alpha:
            return Ground.FEW_RESAMPLES
        if observations.n < MIN_CASES or observations.n_incomplete < MIN_INCOMPLETE:
            return Ground.FEW_CASES
        return Ground.NO_CONFLICT
