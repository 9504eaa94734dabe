"""One table's test under one claim."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from marlr_core.arrays import Floats
from marlr_core.errors import InputError
from marlr_core.mar.claim_test.given_gaps import seen_beside, stand_in_weights
from marlr_core.mar.claim_test.moments import Layout, Moments, Sums
from marlr_core.mar.claim_test.pooling import pooled, pooled_pvalue
from marlr_core.mar.claim_test.result import ClaimTest, Profile
from marlr_core.mar.claim_test.shift import Shift, as_odds_ratio, solve_shift
from marlr_core.mar.verdict import MIN_CASES, MIN_INCOMPLETE, Reason
from marlr_core.networks.claims import Claim
from marlr_core.parallel import Progress
from marlr_core.phrases import quoted
from marlr_core.regression.imputation import impute_values, one_blas_thread
from marlr_core.regression.imputation_plan import design_variables
from marlr_core.regression.screening import strongest
from marlr_core.regression.variance import zero_pvalue
from marlr_core.table.bins import binned
from marlr_core.table.table import Table
from marlr_core.table.variable import Kind, Variable

_MOST_OTHERS, _MOST_LEVELS, _MOST_GROUPS = 15, 8, 8
_FEWEST_AT_A_LEVEL = 5
_MOST_UNMATCHED = 0.1
# Blaming the claim hides a verdict on MAR, so it takes a fifth of the level.
MISFIT_SHARE = 0.2


def claim_test(
    table: Table,
    claim: Claim,
    *,
    alpha: float,
    seed: int,
    misfit_level: float | None = None,
    progress: Progress | None = None,
) -> ClaimTest:
    """The claim itself is blamed at `misfit_level`, by default `MISFIT_SHARE` of `alpha`."""
    column, *named = (_usable(table, name) for name in claim.columns)
    counted = ~column.not_asked & (table.design.weights > 0)
    n_cases, n_missing = int(counted.sum()), int((counted & column.missing).sum())
    result = ClaimTest(
        claim=claim, reason=Reason.FEW_CASES, alpha=alpha, n_cases=n_cases, n_missing=n_missing
    )
    allowed = table.predictors(column.name)
    unrelated = [v for v in named[: len(claim.unrelated_to)] if v.is_informative]
    given = [v for v in named[len(claim.unrelated_to) :] if v.is_informative]
    if any(v.name in table.names and v.name not in allowed for v in (*unrelated, *given)):
        return replace(result, reason=Reason.NO_OVERLAP)
    if n_cases < MIN_CASES or n_cases - n_missing < MIN_INCOMPLETE:
        return result
    if not unrelated or not column.is_informative:
        return replace(result, reason=Reason.WEAK_CLAIM if n_missing else Reason.NO_GAPS_IN_CLAIM)

    gaps = np.where(counted, column.missing, np.nan)
    outside = [table[name] for name in allowed if name not in claim.columns]
    others = strongest(seen_beside(outside, column), [gaps], _MOST_OTHERS) if n_missing else []
    outcomes, levels = _outcomes(column)
    by = strongest(unrelated, [gaps if n_missing else outcomes[:, -1]], 1)[0]
    by = by if len(by.levels) <= _MOST_GROUPS else binned(by, 5 if by.is_quantity else _MOST_GROUPS)
    # Under MAR the gaps may depend on how a case was sampled.
    design = [v for own in design_variables(table) for v in own] if n_missing else []
    with one_blas_thread():
        weights = table.design.weights * counted
        weights = stand_in_weights(column, given, [*unrelated, *others, *design], weights)
        if np.count_nonzero(weights * column.recorded) < MIN_INCOMPLETE:
            return result
        groups = by.codes.astype(np.int64)
        layout = Layout(
            column, outcomes, unrelated, given, [*others, *design], groups, weights, table.design
        )
        completions = _completions(table, layout, others, seed, progress)
        moments = [layout.moments(completed) for completed in completions]
    result = replace(
        result,
        drivers=tuple(other.name for other in others),
        n_imputations=len(completions) if len(completions) > 1 else 0,
    )
    result, shown = _judged(result, moments, layout, levels, misfit_level or MISFIT_SHARE * alpha)
    return replace(result, profile=_profile(by, layout, moments, shown))


def _usable(table: Table, name: str) -> Variable:
    variable = table[name]
    if name in table.left_out:
        raise InputError(f"The claim names {quoted([name])}, which you left out.")
    if not variable.is_informative and variable.kind not in (Kind.CONSTANT, Kind.EMPTY):
        raise InputError(
            f"{quoted([name])} is read as {variable.kind}, so a claim can't use it. "
            "State its kind, or bin it."
        )
    return variable


def _outcomes(column: Variable) -> tuple[Floats, tuple[str, ...]]:
    """The column itself, or an indicator for each of its commonest levels, and those levels."""
    if column.is_quantity:
        return column.values[:, None], ()
    cases = column.cases()
    common = np.sort(np.argsort(-cases, kind="stable")[:_MOST_LEVELS])
    common = common[cases[common] >= min(_FEWEST_AT_A_LEVEL, cases.max())]
    common = np.array([1]) if len(cases) == 2 else common
    indicators = np.where(column.recorded[:, None], column.codes[:, None] == common, np.nan)
    return indicators, tuple(column.labels[level] for level in common)


def _completions(
    table: Table, layout: Layout, others: Sequence[Variable], seed: int, progress: Progress | None
) -> list[dict[str, Floats]]:
    """Dropping the rows with gaps in X or in outside columns would select on Y."""
    column, used = layout.column, [*layout.given, *layout.unrelated, *others]
    gaps = [variable.missing for variable in (*layout.unrelated, *others)]
    lacking = np.any(gaps, axis=0)[layout.weights > 0].mean()
    if not lacking:
        return [{}]
    names = [column.name, *(variable.name for variable in used)]
    # The share of cases with a gap caps the information lost. Rubin's rules allow for the rest.
    m = int(np.clip(round(40 * lacking), 3, 10))
    return impute_values(table, names, m, seed, gaps_of=[column.name], progress=progress)


def _judged(
    result: ClaimTest,
    moments: Sequence[Moments],
    layout: Layout,
    levels: tuple[str, ...],
    misfit_level: float,
) -> tuple[ClaimTest, int]:
    """The result, and which outcome it speaks of."""
    alpha, complete_df = result.alpha, layout.design.degrees_of_freedom
    (sums, covariance), df = pooled([own.shift for own in moments], complete_df)
    errors = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    shown = int(np.argmax(np.abs(sums / errors)[:-1]))
    strength = float(min(1, 2 * stdtr(df, -sums[-1] / errors[-1]))) if result.n_missing else 1.0
    is_strong = strength <= alpha
    unexplained = [own.unexplained[not is_strong] for own in moments]
    result = replace(
        result,
        level=levels[shown] if levels else None,
        strength_pvalue=strength,
        claim_pvalue=pooled_pvalue(unexplained, complete_df),
    )
    if np.mean([own.unmatched for own in moments]) > _MOST_UNMATCHED:
        return replace(result, reason=Reason.NO_OVERLAP, claim_pvalue=1.0), shown
    if result.claim_pvalue <= misfit_level:
        return replace(result, reason=Reason.CLAIM_FAILS), shown
    if not is_strong:
        few = Reason.FEW_CASES if result.n_missing else Reason.NO_GAPS_IN_CLAIM
        reason = Reason.WEAK_CLAIM if result.n_missing >= MIN_INCOMPLETE else few
        return replace(result, reason=reason), shown

    scaled = Sums((sums / errors)[:-1], (covariance / np.outer(errors, errors))[:-1, :-1])
    pvalue, pair = zero_pvalue(*scaled, df), [shown, -1]
    # The level that departs most is one of several.
    critical = float(stdtrit(df, 1 - alpha / 2 / max(len(levels), 1)))
    shift = solve_shift(sums[pair], covariance[np.ix_(pair, pair)], critical)
    predicted = moments[0].predicted[:, shown]
    if pvalue <= alpha and not _is_possible(shift, predicted, layout.column):
        return replace(result, reason=Reason.CLAIM_FAILS, claim_pvalue=pvalue), shown
    shift = as_odds_ratio(shift, predicted, moments[0].leverage) if levels else shift
    passed = Reason.NO_CONFLICT if result.n_missing >= MIN_INCOMPLETE else Reason.FEW_CASES
    tested = replace(
        result,
        reason=Reason.CONFLICT if pvalue <= alpha else passed,
        pvalue=pvalue,
        shift=shift.value,
        shift_interval=(shift.low, shift.high),
        shift_error=shift.error,
        predicted=float(np.mean([own.predicted_means[shown] for own in moments])),
    )
    return tested, shown


def _is_possible(shift: Shift, predicted: Floats, column: Variable) -> bool:
    """Whether some shift in the interval leaves the missing values' mean inside their range."""
    low, high = 0.0, 1.0
    if column.is_quantity and column.numbers is not None:
        low, high = column.numbers[[0, -1]]
        if column.kind is not Kind.ORDERED:  # Only the sign of an amount is certain.
            low, high = 0 if low >= 0 else -np.inf, np.inf
    return bool(predicted.mean() + shift.high >= low and predicted.mean() + shift.low <= high)


def _profile(by: Variable, layout: Layout, moments: Sequence[Moments], shown: int) -> Profile:
    column, size = layout.column, len(by.levels)
    weights = layout.weights
    cases, answers = by.cases(weights), by.cases(weights * column.recorded)
    (means, covariance), _ = pooled(
        [own.groups for own in moments], layout.design.degrees_of_freedom
    )
    own, used = np.s_[shown * size : (shown + 1) * size], answers > 0
    overall = float(np.mean([each.overall[shown] for each in moments]))
    return Profile(
        by=by.name,
        groups=tuple(label for label, kept in zip(by.labels, used, strict=True) if kept),
        cases=by.cases((weights > 0).astype(float))[used],
        missing=1 - answers[used] / cases[used],
        completed=overall + means[own][used],
        errors=np.sqrt(covariance.diagonal()[own][used]),
        overall=overall,
    )
