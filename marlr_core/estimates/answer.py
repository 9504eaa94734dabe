"""An estimand's answers side by side. Making one costs nothing: each part is worked out on use."""

from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from marlr_core.arrays import Floats
from marlr_core.estimates import curve as curves
from marlr_core.estimates.bounds import Bounds
from marlr_core.estimates.correction import Correction, NoCorrection, correction
from marlr_core.estimates.estimand import Estimand
from marlr_core.estimates.network import NetworkAnswers
from marlr_core.estimates.pooling import COLUMNS, Estimate
from marlr_core.estimates.prepared import Prepared
from marlr_core.estimates.support import Unanswered
from marlr_core.estimates.target import N_GROUPS
from marlr_core.mar.claim_test.result import ClaimTest
from marlr_core.table.variable import Kind

_CURVE_POINTS, _GRID_POINTS = 81, 41
_USUAL_ODDS_RATIO = 10.0


class Tipping(NamedTuple):
    """With `group`'s missing values shifted, or all if it is None. Shifts are as users give them.

    Attributes:
        shift: The nearest at which the 95% interval reaches the threshold, or clears it.
        crossing: The nearest at which the estimate itself equals the threshold.
        predicted, needed: The mean or share of those missing values under MAR, and at `shift`.
    """

    group: str | None
    shift: float | None
    crossing: float | None
    predicted: float
    needed: float | None


@dataclass(frozen=True, eq=False)
class Answer:
    """`asked` gives the shift and the threshold. All else about the estimand is `prepared`'s.

    A shift is in the outcome's units, but for an event, where it is an odds ratio.
    """

    prepared: Prepared
    asked: Estimand
    claim_test: ClaimTest | None = None
    network: NetworkAnswers | None = None

    @cached_property
    def estimand(self) -> Estimand:
        """As the table spells it, with the event and the contrast that went without saying."""
        return self.prepared.target.asked(self.asked)

    @property
    def m(self) -> int:
        return self.prepared.m

    @property
    def n_cases(self) -> int:
        """Those that take part, or may."""
        return int(np.count_nonzero(self.prepared.target.may_take_part))

    @property
    def n_open(self) -> int:
        """Those whose outcome is missing."""
        return len(self.prepared.completions.open)

    @property
    def unanswered(self) -> tuple[Unanswered, ...]:
        """Groups in which nobody answered. With any, MAR gives `mar_bounds` and no point."""
        return self.prepared.unanswered

    @property
    def complete_cases(self) -> Estimate | None:
        return self.prepared.complete_cases

    @cached_property
    def mar(self) -> Estimate | None:
        return None if self.unanswered else self.prepared.estimate(self.prepared.mar)

    @property
    def mar_bounds(self) -> Bounds | None:
        return self.prepared.mar_bounds

    @cached_property
    def shifted(self) -> Estimate | None:
        if self.estimand.shift is None or self.mar is None:
            return None
        return self.prepared.estimate(
            self.prepared.at(self.prepared.target.group_shifts(self.asked)[None])
        )

    @cached_property
    def correction(self) -> Correction | NoCorrection | None:
        return correction(self.prepared, self.claim_test) if self.claim_test else None

    @property
    def claim_shifts(self) -> tuple[float, ...] | None:
        """The shift that the claim's row takes for all missing values, then its low and high."""
        if not isinstance(self.correction, Correction):
            return None
        return tuple(self._as_given(np.array(self.correction)).tolist())

    @cached_property
    def claim(self) -> Estimate | None:
        """Its interval adds in squares the estimate's own error and the shift's (MOVER)."""
        if not isinstance(self.correction, Correction) or self.mar is None:
            return None
        prepared, logistic = self.prepared, self.estimand.logistic
        shifts = np.clip(self.correction, *curves.farthest_shift(prepared) * np.array([-1, 1]))
        numbers = prepared.intervals(prepared.at(np.outer(shifts, np.ones(N_GROUPS))))
        if np.isnan(numbers).any():
            return None
        error, numbers = (
            numbers[1, 0],
            np.log(numbers[[0, 2, 3]]) if logistic else numbers[[0, 2, 3]],
        )
        centre, moves = numbers[0, 0], numbers[0] - numbers[0, 0]
        if not self.estimand.is_share:
            moves[np.isinf(self.correction) & (moves != 0)] *= np.inf
        ends = np.array(
            [
                centre,
                centre - np.hypot(centre - numbers[1, 0], moves.min()),
                centre + np.hypot(numbers[2, 0] - centre, moves.max()),
            ]
        )
        ends = np.clip(ends, 0, 1) if self.estimand.measure == "share" else ends
        centre, low, high = (np.exp(ends) if logistic else ends).tolist()
        return Estimate(centre, float(np.hypot(error, np.ptp(moves) / 3.92)), low, high)

    @property
    def has_range(self) -> bool:
        """Whether the outcome's ends are known: those of a share or a scale, or stated ones."""
        is_scale = self.prepared.target.outcome.kind is Kind.ORDERED
        return self.estimand.is_share or is_scale or self.estimand.limits is not None

    @property
    def bounds(self) -> Bounds | None:
        """Where nobody answered, the recorded values' range stands in for an unknown one."""
        return self.prepared.bounds if self.has_range or self.unanswered else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row is NaN where its method gives no number."""
        rows = {"complete-cases": self.complete_cases, "mar": self.mar}
        if self.estimand.shift is not None:
            rows["shifted"] = self.shifted
        if self.claim_test is not None:
            rows["claim"] = self.claim
        numbers = [astuple(row) if row else [np.nan] * len(COLUMNS) for row in rows.values()]
        return pd.DataFrame(numbers, index=list(rows), columns=COLUMNS)

    @property
    def threshold(self) -> float | None:
        """As stated, or no effect for a comparison."""
        if self.estimand.threshold is not None or self.estimand.by is None:
            return self.estimand.threshold
        return float(self.estimand.logistic)

    @property
    def is_significant(self) -> bool:
        """Whether the interval under MAR leaves out the threshold."""
        mar, threshold = self.mar, self.threshold
        return mar is not None and threshold is not None and not mar.low <= threshold <= mar.high

    @property
    def tipping_point(self) -> float | None:
        return self.tipping and self.tipping.shift

    @cached_property
    def tipping(self) -> Tipping | None:
        """For the cases of `shift_in`. None with no threshold, no missing outcome or no point."""
        return self._tipping(self.estimand.shift_in)

    @cached_property
    def group_tippings(self) -> tuple[Tipping, ...]:
        """For each compared group alone."""
        return tuple(filter(None, map(self._tipping, self.estimand.contrast or ())))

    @cached_property
    def outcome_sd(self) -> float:
        return curves.outcome_sd(self.prepared)

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The shifts worth a look, as for a slider. They don't depend on the shift asked for."""
        return self._ends(self._reach([self.tipping], self.correction))

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The estimate over the shift, for the cases of `shift_in`. Empty if MAR gives no point."""
        if self.mar is None:
            return pd.DataFrame(columns=["shift", *COLUMNS], dtype=float)
        reach = max(self._reach([self.tipping], self.correction), self._asked_reach)
        shifts = reach * np.linspace(-1, 1, _CURVE_POINTS)
        pooled = curves.along(
            self.prepared, self.prepared.target.moved(self.estimand.shift_in), shifts
        )
        numbers = np.column_stack([self._as_given(shifts), *self.prepared.intervals(pooled)])
        return pd.DataFrame(numbers, columns=["shift", *COLUMNS])

    @cached_property
    def grid(self) -> pd.DataFrame | None:
        """For two groups: a row for each pair of shifts, in the contrast's `first` and `second`."""
        if not self.estimand.contrast or self.mar is None or not self.n_open:
            return None
        reach = max(self._reach(list(self.group_tippings), None), self._asked_reach)
        shifts = reach * np.linspace(-1, 1, _GRID_POINTS)
        pairs = np.meshgrid(*[self._as_given(shifts)] * 2, indexing="ij")
        numbers = self.prepared.intervals(curves.across(self.prepared, shifts))
        columns = np.column_stack([*(own.ravel() for own in pairs), *numbers])
        return pd.DataFrame(columns, columns=["first", "second", *COLUMNS])

    def at(self, shift: float | None, shift_in: str | None, threshold: float | None) -> Self:
        """The same imputations under another shift or threshold."""
        return replace(
            self, asked=replace(self.asked, shift=shift, shift_in=shift_in, threshold=threshold)
        )

    def _tipping(self, group: str | None) -> Tipping | None:
        prepared, moved, threshold = (
            self.prepared,
            self.prepared.target.moved(group),
            self.threshold,
        )
        if threshold is None or self.mar is None:
            return None
        if np.isnan(predicted := prepared.missing_mean(np.zeros(N_GROUPS), moved)):
            return None
        sides = [curves.nearest_root(prepared, moved, row, threshold) for row in ("low", "high")]
        shift = min((own for own in sides if own is not None), key=abs, default=None)
        crossing = curves.nearest_root(prepared, moved, "estimate", threshold)
        given = [None if own is None else float(self._as_given(own)) for own in (shift, crossing)]
        needed = (
            None if shift is None else prepared.missing_mean(np.where(moved, shift, 0.0), moved)
        )
        return Tipping(group, given[0], given[1], predicted, needed)

    def _as_given(self, shifts: Floats | float) -> Floats:
        return np.asarray(np.exp(shifts) if self.estimand.event else shifts)

    def _ends(self, reach: float) -> tuple[float, float]:
        return float(self._as_given(-reach)), float(self._as_given(reach))

    @property
    def _asked_reach(self) -> float:
        return 1.1 * float(np.abs(self.prepared.target.group_shifts(self.asked)).max())

    def _reach(
        self, tippings: list[Tipping | None], allowed: Correction | NoCorrection | None
    ) -> float:
        usual = float(np.log(_USUAL_ODDS_RATIO)) if self.estimand.event else self.outcome_sd
        points = [own.shift for own in tippings if own and own.shift is not None]
        sizes = np.abs(np.log(points) if self.estimand.event else points).tolist()
        if isinstance(allowed, Correction):
            sizes.append(min(float(np.abs(allowed).max()), 3 * usual))
        return float(
            min(max([usual, *(1.3 * s for s in sizes)]), curves.farthest_shift(self.prepared))
        )
