"""The parts of sentences about an estimate, and its numbers as text."""

import math

from marlr_core.estimates.answer import Answer
from marlr_core.phrases import counted, quoted


def conclusion(answer: Answer) -> tuple[str, str]:
    """What stays true up to the tipping point, and what becomes true there."""
    assert answer.mar and answer.threshold is not None
    value = f"{answer.threshold:.12g}".replace("-", "−")
    if answer.estimand.by is not None and answer.threshold == float(answer.estimand.logistic):
        stays = "stays significant" if answer.is_significant else "is not significant, and stays so"
        return stays, "is not significant. It becomes so"
    if answer.is_significant:
        side = "above" if answer.mar.estimate > answer.threshold else "below"
        return f"stays significantly {side} {value}", ""
    return f"can't be told from {value}", f"can't be told from {value}. It can"


def missing_values(answer: Answer, group: str | None) -> str:
    where, estimand = "" if group is None else f" in {quoted([group])}", answer.estimand
    if estimand.event:
        return f"the odds of {estimand.outcome_text} among the missing answers{where}"
    return f"the missing values of {estimand.outcome}{where}"


def departure(answer: Answer, group: str | None, shift: float, *, exact: bool = False) -> str:
    if answer.estimand.event:
        amount = f"{shift:g}" if exact else size(shift, 3 if 0.9 < shift < 1.15 else 2)
        return f"{missing_values(answer, group)} are {amount} times what MAR predicts"
    amount, side = (
        f"{abs(shift):g}" if exact else size(abs(shift)),
        "lower" if shift < 0 else "higher",
    )
    return f"{missing_values(answer, group)} are {amount} {side} than MAR predicts"


def nobody_answered(answer: Answer) -> str:
    assert answer.mar_bounds
    groups = []
    for group in answer.unanswered[:3]:
        where = " and ".join(condition.text for condition in group.conditions)
        cases = counted(int(group.cases.sum()), "case")
        groups.append(f"where {where} ({cases})" if where else f"in these {cases}")
    names = list(dict.fromkeys(group.column for group in answer.unanswered))
    return (
        f"Nobody has {quoted(names)} recorded {' or '.join(groups)}, so MAR says nothing about "
        f"them. With {anything(answer)} there, the {answer.estimand.measure} lies from "
        f"{span(answer, *answer.mar_bounds)}."
    )


def anything(answer: Answer) -> str:
    if answer.estimand.is_share:
        return "any answers"
    low, high = (f"{end:.6g}".replace("-", "−") for end in answer.prepared.target.limits)
    return f"any values from {low} to {high}" + " (the recorded range)" * (
        not answer.estimand.limits
    )


def shown(answer: Answer, value: float) -> str:
    """To the second digit of the standard error, or to the estimate's third if that is finer."""
    known = answer.mar or answer.complete_cases
    if known is None or known.se <= 1e-9 * abs(known.estimate):
        return rounded(value, abs(value) / 10)
    error = known.se * (known.estimate if answer.estimand.logistic else 1)
    return rounded(value, min(10 * error, max(abs(known.estimate), error)))


def span(answer: Answer, low: float, high: float) -> str:
    return shown(answer, low) if low == high else f"{shown(answer, low)} to {shown(answer, high)}"


def rounded(value: float, scale: float) -> str:
    """To the third digit of `scale`."""
    decimals = (
        int(min(max(2 - math.floor(math.log10(scale)), 0), 12)) if 0 < scale < math.inf else 0
    )
    return f"{value:z,.{decimals}f}".replace("-", "−").replace("inf", "∞")


def size(value: float, digits: int = 2) -> str:
    if not math.isfinite(value):
        return rounded(value, 1)
    return rounded(float(f"{value:.{digits}g}"), abs(value) * 10 ** (3 - digits))
