"""One table's test under one structure."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from marlr_core.diagnosis.mcar import McarCheck, check_mcar
from marlr_core.errors import InputError
from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.mar.network_test.calibration import Calibration, calibrate, mar_scores
from marlr_core.mar.network_test.resampling import Resampling
from marlr_core.mar.network_test.result import Conflict, NetworkTest
from marlr_core.mar.network_test.rule import Rule, obstacle
from marlr_core.mar.verdict import Reason
from marlr_core.monte_carlo import rank
from marlr_core.networks.network import Structure
from marlr_core.parallel import Progress, stream
from marlr_core.table.observations import Observations

_MAX_FINDINGS = 5
_MCAR_DRAWS, _MCAR_STREAM = 999, 101


def network_test(
    observations: Observations,
    structure: Structure,
    *,
    n_resamples: int,
    alpha: float,
    seed: int,
    progress: Progress | None = None,
    stop_early: bool = False,
) -> NetworkTest:
    """Test whether the gaps can be at random if `structure` is right.

    `stop_early` is for studies that only count `mar-rejected`: the resampling ends once the
    p-value is, with 99.9% confidence, above `alpha`.
    """
    mcar = mcar_check(observations, n_resamples, seed)
    if reason := obstacle(observations, structure):
        result = untested(reason, mcar, alpha)
        with suppress(InputError):  # Too large to fit, but LR is 0 in any case.
            fit = compute_ratio(observations, structure, rng=seed)
            result = replace(result, fit=fit, statistic=fit.lr)
        return result

    resampling = Resampling(observations, structure, seed)
    if stop_early:
        _resample_while_in_doubt(resampling, n_resamples, alpha, progress)
    else:
        resampling.extend(n_resamples, progress)
    calibration = calibrate(resampling)
    rule = Rule(observations, calibration, mcar.rank, alpha)
    null = resampling.null_distribution
    rejecting = math.floor(alpha * (len(null) + 1) + 1e-9)
    return replace(
        untested(rule.reason, mcar, alpha),
        fit=resampling.fit,
        statistic=resampling.fit.lr,
        null_distribution=null,
        critical_value=float(np.sort(null)[rejecting - 1]) if rejecting else -math.inf,
        n_resamples=len(null),
        pvalue=calibration.combined.pvalue,
        pvalue_error=calibration.combined.error,
        lr_pvalue=calibration.lr.pvalue,
        scan_pvalue=calibration.scan.pvalue,
        model_pvalue=calibration.model.pvalue,
        could_flip=rule.could_flip,
        conflicts=_conflicts(resampling, calibration, alpha),
    )


def mcar_check(observations: Observations, n_resamples: int, seed: int) -> McarCheck:
    return check_mcar(observations, max(_MCAR_DRAWS, n_resamples), stream(seed, _MCAR_STREAM))


def untested(reason: Reason, mcar: McarCheck, alpha: float) -> NetworkTest:
    """The part of a result that needs no model."""
    return NetworkTest(
        reason=reason,
        alpha=alpha,
        mcar_pvalue=mcar.rank.pvalue,
        dependences=mcar.significant(alpha)[:_MAX_FINDINGS],
    )


def _resample_while_in_doubt(
    resampling: Resampling, n_resamples: int, alpha: float, progress: Progress | None
) -> None:
    while resampling.count < n_resamples:
        resampling.extend(min(n_resamples, max(9, math.ceil(1.5 * resampling.count))), progress)
        _, combined = mar_scores(resampling)
        if rank(combined).interval(0.998)[0] > alpha:
            return


def _conflicts(
    resampling: Resampling, calibration: Calibration, alpha: float
) -> tuple[Conflict, ...]:
    """The significant edges, each pair once, or the top one if only the whole test rejects."""
    rejected = min(calibration.combined.pvalue, calibration.model.pvalue) <= alpha
    names = resampling.observations.names
    conflicts: dict[frozenset[str], Conflict] = {}
    for edge in np.argsort(-calibration.edge_scores):
        pvalue = float(calibration.edge_pvalues[edge])
        level = max(alpha, 0.5) if rejected and not conflicts else alpha
        if pvalue > level or len(conflicts) == _MAX_FINDINGS:
            break
        *given, first, second = (names[column] for column in resampling.null.scan.columns[edge])
        conflict = Conflict((first, second), pvalue, tuple(given))
        conflicts.setdefault(frozenset(conflict.columns), conflict)
    return tuple(conflicts.values())
