"""The four verdicts, and the reasons for reaching them."""

from enum import Enum, StrEnum, auto

# With less than this, a test rejects hardly more often than by chance, so a pass means nothing.
MIN_CASES, MIN_INCOMPLETE = 50, 20


class Verdict(StrEnum):
    UNTESTABLE = "untestable"
    MODEL_MISFIT = "model-misfit"
    MAR_REJECTED = "mar-rejected"
    NOT_REJECTED = "not-rejected"


class Reason(Enum):
    """Why a verdict was reached. `report/wording.py` has the words for each."""

    NOTHING_MISSING = auto()
    NO_CLAIM = auto()
    MODEL_FROM_DATA = auto()
    SATURATED = auto()
    CONSTANT_STATISTIC = auto()
    FEW_RESAMPLES = auto()
    FEW_CASES = auto()
    NO_GAPS_IN_CLAIM = auto()
    WEAK_CLAIM = auto()
    NO_OVERLAP = auto()
    CLAIM_FAILS = auto()
    NO_MECHANISM_FITS = auto()
    GAPS_LOOK_RANDOM = auto()
    EDGE_FITS_BETTER = auto()
    CONFLICT = auto()
    NO_CONFLICT = auto()

    @property
    def verdict(self) -> Verdict:
        match self:
            case Reason.NO_CONFLICT:
                return Verdict.NOT_REJECTED
            case Reason.CONFLICT:
                return Verdict.MAR_REJECTED
            case (
                Reason.NO_MECHANISM_FITS
                | Reason.GAPS_LOOK_RANDOM
                | Reason.EDGE_FITS_BETTER
                | Reason.CLAIM_FAILS
            ):
                return Verdict.MODEL_MISFIT
            case _:
                return Verdict.UNTESTABLE
