"""`marlr test`: a data file in, a verdict out."""

import io
import sys
from argparse import ArgumentParser, Namespace, _ArgumentGroup
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from marlr_core.cli.cluster import add_scheduler_option, workers
from marlr_core.cli.output import add_overwrite_option, check_outputs
from marlr_core.cli.reading import add_reading_options, read_options
from marlr_core.errors import InputError
from marlr_core.reading.options import parse_pair

if TYPE_CHECKING:
    from marlr_core.analysis.choices import Choices
    from marlr_core.sensitivity.question import Question


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    parser.epilog = "An option that names a column or a value can be given several times."
    parser.add_argument(
        "file", metavar="FILE", help="delimited text, Excel, Parquet, SPSS or Stata"
    )

    test = parser.add_argument_group("the test").add_argument
    test(
        "--model",
        default="auto",
        help="auto (the default), independent, naive-bayes:COLUMN, tree, learned, saturated, "
        "a bundled network, a model string such as [A][B|A], or a network file",
    )
    test("--resamples", type=int, default=199, metavar="N", help="default: %(default)s")
    test("--alpha", type=float, default=0.05, help="the level; default: %(default)s")
    test("--seed", type=int, default=0, help="default: %(default)s")
    test("--power", action="store_true", help="also measure what a non-rejection is worth (slow)")

    def repeatable(title: str, options: Sequence[tuple[str, str, str]]) -> _ArgumentGroup:
        group = parser.add_argument_group(title)
        for flag, value, summary in options:
            group.add_argument(flag, action="append", default=[], metavar=value, help=summary)
        return group

    add_reading_options(parser)

    columns = repeatable(
        "columns",
        [
            ("--only", "COLUMN", "test only these columns"),
            ("--leave-out", "COLUMN", "leave this column out"),
            ("--as-is", "COLUMN", "test this column with all its values as levels"),
            ("--bin", "COLUMN=N", "test this column in N bins"),
        ],
    )
    columns.add_argument(
        "--bins", type=int, default=3, metavar="N", help="for continuous columns; default: 3"
    )
    counts = columns.add_mutually_exclusive_group().add_argument
    counts("--counts", metavar="COLUMN", help="the column that counts each row's cases")
    counts("--no-counts", action="store_true", help="take every row for one case")

    question = repeatable(
        "does it change my answer?",
        [
            ("--event", "COLUMN=LEVEL", "the probability of this, with and without MAR"),
            ("--given", "COLUMN=LEVEL", "among these cases"),
        ],
    ).add_argument
    question("--threshold", type=float, metavar="P", help="where the conclusion tips; default: 0.5")
    question("--odds-ratio", type=float, metavar="R", help="a departure from MAR to try")

    outputs = parser.add_argument_group("output")
    output = outputs.add_argument
    output("--json", action="store_true", help="print the result as JSON, and nothing else")
    output("--report", type=Path, metavar="FILE", help="write a self-contained HTML report")
    output("--group-by", metavar="COLUMN", help="in the report, show missing rates by this column")
    output("--bif", type=Path, metavar="FILE", help="write the network fitted under MAR")
    add_overwrite_option(outputs)
    add_scheduler_option(parser)


def run(args: Namespace) -> None:
    from marlr_core.analysis.pipeline import Source, analyse
    from marlr_core.cli.progress import progress_bar
    from marlr_core.reading.files import read_bytes
    from marlr_core.report.record import fitted_bif, to_json
    from marlr_core.report.terminal import to_text

    source = Source(args.file, read_bytes(args.file))
    report, bif = check_outputs(
        args.report, args.bif, inputs=[args.file, args.model], overwrite=args.overwrite
    )
    choices = choices_from(args)
    with workers(args.scheduler), progress_bar() as progress:
        analysis = analyse(source, choices, progress)

    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console has κ.
        sys.stdout.reconfigure(errors="backslashreplace")
    print(to_json(analysis) if args.json else to_text(analysis))
    if args.report:
        from marlr_core.report.document import to_html

        report.write(to_html(analysis))
    if args.bif:
        if (network := fitted_bif(analysis)) is None:
            raise InputError(
                f"No network was fitted for this verdict, so {args.bif} is not written."
            )
        bif.write(network)


def choices_from(args: Namespace) -> "Choices":
    from marlr_core.analysis.choices import Choices, ColumnChoices
    from marlr_core.networks.models import load_model

    bins_in = [parse_pair(text) for text in args.bin]
    if slips := [number for _, number in bins_in if not number.isdecimal()]:
        raise InputError(f"--bin takes a whole number of bins, not {slips[0]!r}.")
    model = load_model(args.model)
    return Choices(
        reading=read_options(args),
        columns=ColumnChoices(
            counts=args.counts,
            find_counts=not args.no_counts,
            bins=args.bins,
            bins_in=tuple((name, int(number)) for name, number in bins_in),
            as_levels=tuple(args.as_is),
            leave_out=tuple(args.leave_out),
            only=tuple(args.only),
        ),
        # A network file keeps its path, which the reproducing command needs.
        model=replace(model, name=args.model) if model.levels else model,
        resamples=args.resamples,
        alpha=args.alpha,
        seed=args.seed,
        power=args.power,
        question=_question(args),
        group_by=args.group_by,
    )


def _question(args: Namespace) -> "Question | None":
    from marlr_core.sensitivity.question import Question

    numbers = {"threshold": args.threshold, "odds_ratio": args.odds_ratio}
    stated = {name: value for name, value in numbers.items() if value is not None}
    if args.event:
        event, given = (tuple(map(parse_pair, texts)) for texts in (args.event, args.given))
        return Question(event, given, **stated)
    if args.given or stated:
        raise InputError("--given, --threshold and --odds-ratio need an --event.")
    return None
