"""The command's options that ask for an estimand."""

from marlr_core.estimates.estimand import Estimand
from marlr_core.reading.options import format_pair


def flags(estimand: Estimand) -> list[str]:
    """Unquoted, an argument each. A value that starts with a dash is joined to its option."""
    is_implied = estimand.event and estimand.event[0][0] == estimand.outcome
    options: list[tuple[str, object]] = [
        ("--outcome", None if is_implied else estimand.outcome),
        *(("--event", format_pair(*pair)) for pair in estimand.event),
        ("--above", estimand.above),
        ("--by", estimand.by),
        *(("--contrast", group) for group in estimand.contrast or ()),
        *(("--adjust", name) for name in estimand.adjust),
        *(("--given", format_pair(*pair)) for pair in estimand.among),
        ("--limits", estimand.limits and "..".join(map(_number, estimand.limits))),
        ("--odds-ratio" if estimand.event else "--shift", estimand.shift),
        ("--shift-in", estimand.shift_in),
        ("--threshold", estimand.threshold),
        ("--imputations", estimand.m),
    ]
    arguments = []
    for flag, value in options:
        if value is not None:
            text = _number(value) if isinstance(value, float) else str(value)
            arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return arguments + ["--logistic"] * estimand.logistic


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")
