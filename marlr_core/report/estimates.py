"""An estimate in words: what it is, whether MAR matters to it, and the answers side by side."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from marlr_core.estimates.answer import Answer
from marlr_core.estimates.correction import NoCorrection
from marlr_core.estimates.curve import LARGEST_ODDS_RATIO
from marlr_core.estimates.network import NetworkAnswers, Span
from marlr_core.estimates.pooling import Estimate
from marlr_core.phrases import counted, quoted
from marlr_core.report.estimate_phrases import (
    anything,
    conclusion,
    departure,
    missing_values,
    nobody_answered,
    rounded,
    shown,
    size,
    span,
)

_NO_CORRECTION = {
    NoCorrection.OTHER_COLUMN: "it is not about the outcome",
    NoCorrection.OTHER_LEVEL: "it shifts only a mean or one common level",
    NoCorrection.CLAIM_FAILS: "the data contradict it",
    NoCorrection.NO_SHIFT: "it says too little about the gaps to narrow down the shift",
}


@dataclass(frozen=True, eq=False)
class WordedAnswer(Answer):
    """What `marlr.estimate` returns. `Answer` explains the numbers."""

    @property
    def sentence(self) -> str:
        return sentence(self)

    @property
    def methods(self) -> str:
        return " ".join(methods(self))

    def __str__(self) -> str:
        return "\n".join([*self.prepared.target.table.notes, to_text(self)])

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        return to_record(self)


def sentences(answer: Answer) -> list[str]:
    """All that there is to say, the most important first."""
    said = [headline(answer), sentence(answer), yardstick(answer), *_other_groups(answer)]
    return list(filter(None, dict.fromkeys([*said, claim_sentence(answer), *_left_aside(answer)])))


def headline(answer: Answer) -> str:
    text, mar = answer.estimand.text, answer.mar
    if mar is None:
        return f"MAR gives no single number for {text}."
    number = f"is {shown(answer, mar.estimate)} (95% interval {span(answer, mar.low, mar.high)})"
    text += "," * ("," in text)
    return f"Under MAR, {text} {number}." if answer.m else f"{text[0].upper()}{text[1:]} {number}."


def sentence(answer: Answer) -> str:
    """Whether the missing values can change the conclusion."""
    noun, tipping = answer.estimand.measure, answer.tipping
    if answer.mar_bounds:
        return nobody_answered(answer)
    if not answer.m:
        return "No value that it needs is missing."
    if not answer.n_open:
        return "No outcome is missing, so no shift can move it. The other gaps are taken as MAR."
    if answer.threshold is None:
        return _movement(answer)
    if tipping is None:
        return f"No outcome is missing in {quoted([answer.estimand.shift_in or ''])}."
    stays, becomes = conclusion(answer)
    if tipping.shift is None:
        far = "lie far above or below"
        if answer.estimand.event:
            far = f"are {LARGEST_ODDS_RATIO:,.0f} times higher or lower than"
        values = missing_values(answer, tipping.group)
        return f"The {noun} {stays} even if {values} {far} what MAR predicts."
    how = departure(answer, tipping.group, tipping.shift)
    if answer.is_significant:
        return f"The {noun} {stays} unless {how}."
    return f"The {noun} {becomes} if {how}."


def yardstick(answer: Answer) -> str:
    """What the tipping point's size means in these data."""
    tipping = answer.tipping
    if tipping is None or tipping.shift is None or tipping.needed is None:
        return ""
    if answer.estimand.is_share:
        return (
            f"That takes a share of {tipping.needed:.0%} among them, where MAR predicts "
            f"{tipping.predicted:.0%}."
        )
    recorded = answer.prepared.target.outcome.points
    needed, predicted = (
        rounded(own, answer.outcome_sd) for own in (tipping.needed, tipping.predicted)
    )
    beyond = "" if recorded[0] <= tipping.needed <= recorded[-1] else ", past any recorded one"
    return (
        f"That is {size(abs(tipping.shift) / answer.outcome_sd)} standard deviations of the "
        f"recorded values: MAR predicts a mean of {predicted} for the missing ones, and it would "
        f"have to be {needed}{beyond}."
    )


def claim_sentence(answer: Answer) -> str:
    if isinstance(answer.correction, NoCorrection):
        return f"Your claim gives no estimate here: {_NO_CORRECTION[answer.correction]}."
    if not (answer.claim and answer.claim_shifts):
        return ""
    shift, low, high = (size(own) for own in answer.claim_shifts)
    kind = "an odds ratio" if answer.estimand.event else "a shift"
    return (
        f"If your claim holds, the missing outcomes differ from MAR's by {kind} of {shift} ({low} "
        f"to {high}), and the {answer.estimand.measure} is {shown(answer, answer.claim.estimate)} "
        f"({span(answer, answer.claim.low, answer.claim.high)}). This shift differs from the "
        "test's, since it allows for skew and starts from the imputations."
    )


def side_by_side(answer: Answer) -> pd.DataFrame:
    """A row per method, as text."""
    estimand, prepared = answer.estimand, answer.prepared

    def row(method: str, own: Estimate | Span | None, assumes: str) -> list[str]:
        if own is None:
            return [method, "none", "", assumes]
        if isinstance(own, Span):
            return [
                method,
                span(answer, own.low, own.high),
                span(answer, *own.interval),
                assumes,
            ]
        return [method, shown(answer, own.estimate), span(answer, own.low, own.high), assumes]

    typical = f"the {prepared.n_complete:,} of {answer.n_cases:,} cases without a gap are typical"
    rows = [row("Complete cases", answer.complete_cases, typical)]
    if answer.mar_bounds:
        where = f"MAR, and {anything(answer)} where nobody answered"
        rows.append(["MAR", span(answer, *answer.mar_bounds), "", where])
    else:
        rows.append(row("MAR", answer.mar, "the gaps depend only on what was recorded"))
    if estimand.shift is not None and answer.mar:
        rows.append(
            row(
                "Your shift",
                answer.shifted,
                departure(answer, estimand.shift_in, estimand.shift, exact=True),
            )
        )
    if answer.claim:
        rows.append(row("Your claim", answer.claim, "the claim holds"))
    if answer.network:
        em, aim = _network_assumptions(answer.network)
        rows.append(row("Your network, MAR (EM)", answer.network.em, em))
        rows.append(row("Your network alone (AI&M)", answer.network.aim, aim))
    if answer.bounds:
        assumes = "nothing" if estimand.is_share else f"{anything(answer)} in the gaps"
        assumes = (
            "MAR only for the gaps in other columns" if prepared.bounds_assume_mar else assumes
        )
        rows.append(["Bounds", span(answer, *answer.bounds), "", assumes])
    return pd.DataFrame(rows, columns=["Method", "Answer", "95% interval", "Assumes"])


def to_text(answer: Answer) -> str:
    frame = side_by_side(answer)
    cells = [list(frame.columns), *frame.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    return "\n".join([*sentences(answer), "", *lines])


def methods(answer: Answer) -> list[str]:
    """Sentences for a paper."""
    estimand, prepared = answer.estimand, answer.prepared
    table = prepared.target.table
    fit = f" by {'logistic' if estimand.logistic else 'linear'} regression" * bool(estimand.by)
    errors = ""
    if table.has_design:
        errors = ", with standard errors by linearisation under the sampling design"
    elif estimand.by and prepared.is_robust and not estimand.logistic:
        errors = ", with heteroskedasticity-consistent (HC2) standard errors"
    said = [
        f"We estimated {estimand.text}{',' * (',' in estimand.text and bool(fit))}{fit}{errors}."
    ]
    if not answer.m:
        return [*said, f"All {answer.n_cases:,} cases were complete."]
    design = [role for role in ("weights", "strata", "clusters") if role in table.roles]
    used = [*estimand.columns, *prepared.auxiliaries, *(f"the {role}" for role in design)]
    said += [
        f"Of {answer.n_cases:,} cases, {prepared.n_complete:,} were complete, and the outcome was "
        f"missing in {answer.n_open:,}.",
        f"We imputed the missing values {answer.m} times by chained equations under MAR, with "
        f"penalised regressions on {', '.join(used)} that allowed for curves and interactions.",
    ]
    if answer.mar_bounds:
        return [*said, nobody_answered(answer)]
    said.append("We pooled by Rubin's rules, with Barnard and Rubin's degrees of freedom.")
    if answer.tipping:
        how = "multiplied the odds of" if estimand.event else "added a constant to"
        said.append(f"In a tipping-point analysis we {how} the imputed outcomes.")
        said.append(sentence(answer))
    return said + [claim_sentence(answer).replace("your claim", "the claim")] * bool(answer.claim)


def to_record(answer: Answer) -> dict[str, Any]:
    """In types that JSON holds. A number that is not finite is None."""
    rows = {name: getattr(answer, name) for name in ("complete_cases", "mar", "shifted", "claim")}
    record = {
        "estimand": answer.estimand.keywords(),
        "text": answer.estimand.text,
        "measure": answer.estimand.measure,
        "n_cases": answer.n_cases,
        "n_complete": answer.prepared.n_complete,
        "n_open": answer.n_open,
        "m": answer.m,
        **{name: own and asdict(own) for name, own in rows.items()},
        "claim_shifts": answer.claim_shifts,
        "bounds": answer.bounds and answer.bounds._asdict(),
        "mar_bounds": answer.mar_bounds and answer.mar_bounds._asdict(),
        "network": answer.network and asdict(answer.network),
        "threshold": answer.threshold,
        "tipping_point": answer.tipping_point,
        "tipping": answer.tipping and answer.tipping._asdict(),
        "group_tippings": [own._asdict() for own in answer.group_tippings],
        "sentences": sentences(answer),
    }
    return {name: _finite(value) for name, value in record.items()}


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(own) for name, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _other_groups(answer: Answer) -> list[str]:
    """A shift in both groups largely cancels, which alone would reassure too much."""
    found = [(own, own.shift) for own in answer.group_tippings if own.shift is not None]
    if answer.estimand.shift_in is not None or not found:
        return []
    ways = ", or if ".join(departure(answer, own.group, shift) for own, shift in found)
    return [f"With a shift in one group alone, it tips if {ways}."]


def _left_aside(answer: Answer) -> list[str]:
    target, said = answer.prepared.target, []
    table, names = target.table, (*target.estimand.outcomes, *target.predictors)
    if skipped := [name for name in names if table[name].not_asked.any()]:
        cases = int(np.any([table[name].not_asked for name in skipped], axis=0).sum())
        said.append(f"It leaves out the {counted(cases, 'case')} not asked {quoted(skipped)}.")
    others = {*table.predictors(target.estimand.outcome), *table.rules, *target.estimand.columns}
    flags = [name for name in table.names if table[name].is_informative and name not in others]
    if flags and answer.mar and answer.n_open:
        said.append(
            f"{quoted(flags)} tells exactly whose outcome is missing, so it can't help to predict "
            "it. If it marks a different kind of case, MAR says nothing about them."
        )
    return said


def _movement(answer: Answer) -> str:
    estimand = answer.estimand
    shift = 2.0 if estimand.event else float(f"{answer.outcome_sd / 2:.1g}")
    moved = answer.at(shift, None, None).shifted
    assert moved
    how = departure(answer, None, shift, exact=True)
    scale = (
        ""
        if estimand.event
        else f" (the recorded ones' standard deviation is {size(answer.outcome_sd)})"
    )
    return f"The {estimand.measure} is {shown(answer, moved.estimate)} if {how}{scale}."


def _network_assumptions(network: NetworkAnswers) -> tuple[str, str]:
    em = "MAR and the network" + "; the data leave it open" * (network.em.low < network.em.high)
    if network.aim is None:
        return em, "these columns have too many levels to fit"
    aim = "the network, whatever causes the gaps"
    if network.aim_columns:
        aim += f", on the {network.aim_columns} nearest columns"
    return em, aim + "; the data contradict it" * network.is_contradicted
