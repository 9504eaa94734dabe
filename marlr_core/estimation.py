"""The public functions that estimate: `estimates/` gives the numbers, and `report/` their words."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from marlr_core.arrays import Seed
from marlr_core.errors import InputError
from marlr_core.estimates.estimand import Estimand
from marlr_core.estimates.export import USUAL_IMPUTATIONS, completed_frames
from marlr_core.estimates.network import network_answers
from marlr_core.estimates.prepared import prepare
from marlr_core.mar.claim_test.test import claim_test
from marlr_core.networks.claims import Claim
from marlr_core.parallel import Progress, root_seed
from marlr_core.phrases import quoted
from marlr_core.report.estimates import WordedAnswer
from marlr_core.table.table import as_table


def estimate(
    table: Any,
    outcome: Hashable | None = None,
    *,
    event: Any = None,
    above: float | None = None,
    by: Hashable | None = None,
    contrast: Sequence[Any] | None = None,
    adjust: str | Iterable[Hashable] = (),
    among: Mapping[str, Any] | None = None,
    logistic: bool = False,
    limits: Sequence[float] | None = None,
    shift: float | None = None,
    shift_in: Any = None,
    threshold: float | None = None,
    claim: Claim | None = None,
    model: Any = None,
    m: int | None = None,
    rng: Seed = 0,
    progress: Progress | None = None,
) -> WordedAnswer:
    """A mean, share, difference, slope or odds ratio, and how far it depends on MAR.

    Args:
        table: A `Table` or a DataFrame. Gaps may be in any column.
        outcome: Alone, its mean, or with two levels the share of the yes or of the second.
        event: For a share: a level of the outcome, a list of levels, or such by column, as in
            {"attends": "yes", "votes": "yes"}.
        above: For a share: the cut point that the outcome must exceed.
        by: A column of groups, for a difference, or a quantity, for a slope.
        contrast: The two groups, the second of which is subtracted.
        adjust: Further columns of the regression.
        among: A subgroup, as in {"sex": "female", "age": "40..65"}.
        logistic: Compare a share by its odds ratio, and not by its difference.
        limits: The least and the most that the outcome can be, for the bounds.
        shift: How much higher the missing outcomes are than MAR predicts, in their own units. For
            an event it is an odds ratio.
        shift_in: The one group whose missing outcomes shift. By default all do.
        threshold: The value at which the conclusion tips. A comparison's is no effect.
        claim: One about the outcome, which then gives the shift.
        model: A stated network, for EM's and AI&M's answers to a share.
        m: How many imputations. By default, enough for a Monte Carlo error under a tenth of the
            standard error.
        rng: A seed or generator.
        progress: Called with (stage, done, total) as the work goes on.
    """
    table, seed = as_table(table), root_seed(rng)
    estimand = Estimand.of(
        outcome,
        event=event,
        above=above,
        by=by,
        contrast=contrast,
        adjust=adjust,
        among=among,
        logistic=bool(logistic),
        limits=limits,
        shift=shift,
        shift_in=shift_in,
        threshold=threshold,
        m=m,
    )
    if claim is not None and not isinstance(claim, Claim):
        raise InputError(f"claim takes one marlr.Claim, not {claim!r}.")
    if claim is not None and (claim.column,) != estimand.outcomes:
        raise InputError(
            f"The claim is about {quoted([claim.column])}. Only one about the outcome can shift it."
        )
    prepared = prepare(table, estimand, seed, progress)
    network = None if model is None else network_answers(prepared, model, seed, progress)
    if model is not None and network is None:
        raise InputError(
            "A network answers only for a share of its own categorical columns, in a sample "
            "without a survey design, and only if you state it. Leave out the model."
        )
    tested = claim_test(table, claim, alpha=0.05, seed=seed, progress=progress) if claim else None
    return WordedAnswer(prepared, estimand, tested, network)


def impute(
    table: Any,
    outcome: Hashable | None = None,
    *,
    m: int = USUAL_IMPUTATIONS,
    rng: Seed = 0,
    progress: Progress | None = None,
    **analysis: Any,
) -> list[pd.DataFrame]:
    """`m` copies of `table.frame` with the gaps filled. A cell that was not asked stays empty.

    Args:
        outcome, analysis: As for `estimate`. The imputations then suit that analysis, and its
            `shift` is added to the outcome's missing values. Without one, they assume MAR.
    """
    estimand = Estimand.of(outcome, **analysis) if outcome is not None or analysis else None
    return list(completed_frames(as_table(table), estimand, m, root_seed(rng), progress))
