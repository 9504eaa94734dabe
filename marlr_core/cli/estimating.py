"""The options that ask for an estimate. `report/estimate_flags.py` is their inverse."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup

from marlr_core.errors import InputError
from marlr_core.estimates.estimand import Estimand, by_column
from marlr_core.reading.options import parse_pair


def add_estimate_options(parser: ArgumentParser) -> _ArgumentGroup:
    group = parser.add_argument_group("does it change my answer?")
    option = group.add_argument

    def repeatable(flag: str, value: str, summary: str) -> None:
        option(flag, action="append", default=[], metavar=value, help=summary)

    option("--outcome", metavar="COLUMN", help="its mean, with and without MAR")
    repeatable("--event", "COLUMN=LEVEL", "the share of this")
    option("--above", type=float, metavar="X", help="the share whose outcome is above this")
    option("--by", metavar="COLUMN", help="the difference between its groups, or its slope")
    repeatable("--contrast", "GROUP", "give it twice: the first group minus the second")
    repeatable("--adjust", "COLUMN", "adjust for this column")
    repeatable("--given", "COLUMN=LEVEL", "among these cases; a range is 18..59")
    option("--logistic", action="store_true", help="compare shares by their odds ratio")
    option("--limits", type=limits, metavar="LOW..HIGH", help="the outcome's range, for bounds")
    shift = group.add_mutually_exclusive_group().add_argument
    shift("--shift", type=float, metavar="X", help="missing outcomes are so much above MAR's")
    shift("--odds-ratio", type=float, metavar="R", help="the same for an event, as a factor")
    option("--shift-in", metavar="GROUP", help="shift only this group")
    option("--threshold", type=float, metavar="X", help="where the conclusion tips")
    option("--imputations", type=int, metavar="M", help="default: as many as the estimate needs")
    return group


def limits(text: str) -> tuple[float, float]:
    low, high = text.split("..")
    return float(low), float(high)


def estimand_from(args: Namespace) -> Estimand | None:
    event, among = (by_column(tuple(map(parse_pair, own))) for own in (args.event, args.given))
    keywords = {
        "above": args.above,
        "by": args.by,
        "contrast": args.contrast or None,
        "adjust": args.adjust or None,
        "among": among or None,
        "logistic": args.logistic or None,
        "limits": args.limits,
        "shift": args.odds_ratio if args.shift is None else args.shift,
        "shift_in": args.shift_in,
        "threshold": args.threshold,
    }
    if args.odds_ratio is not None and not event:
        raise InputError("--odds-ratio needs an --event. Shift other outcomes with --shift.")
    if args.outcome is None and not event:
        if any(value is not None for value in keywords.values()):
            raise InputError("Say what to estimate, with --outcome or --event.")
        return None
    if len(args.contrast) not in (0, 2):
        raise InputError("Give --contrast twice: the first group, then the one to subtract.")
    return Estimand.of(args.outcome, event=event or None, m=args.imputations, **keywords)
