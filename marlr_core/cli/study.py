"""`marlr study`: LR over many data sets, written as the results come."""

import csv
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, TextIO

from marlr_core.cli.cluster import add_scheduler_option, workers
from marlr_core.cli.scenario import add_scenario_options, checked_output, read_scenario

if TYPE_CHECKING:
    from marlr_core.parallel import Progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--datasets", type=int, default=100, help="how many (default: 100)")
    add_scenario_options(parser)
    add_scheduler_option(parser)


def run(args: Namespace) -> None:
    from marlr_core.cli.progress import progress_bar
    from marlr_core.parallel import root_seed, run_tasks
    from marlr_core.simulation.scenario import require_whole
    from marlr_core.simulation.study import MAX_DATASETS, study_run

    require_whole("The number of data sets", args.datasets, 1, MAX_DATASETS)
    task = partial(study_run, read_scenario(args), root_seed(args.seed))
    with (
        checked_output(args).open(keep_unfinished=True) as output,
        workers(args.scheduler),
        progress_bar() as progress,
        closing(run_tasks(task, range(args.datasets), ordered=False)) as rows,
    ):
        write_in_order(rows, args.datasets, output, progress)


def write_in_order(
    rows: Iterable[dict[str, Any]], total: int, output: TextIO, progress: "Progress"
) -> None:
    """Write each row once those before it are written, and after an interrupt all the others."""
    writer = csv.writer(output, lineterminator="\n")
    early: dict[int, dict[str, Any]] = {}
    written = done = 0
    try:
        for done, row in enumerate(rows, start=1):
            early[row["dataset"]] = row
            if done == 1:
                writer.writerow(row.keys())
            while written in early:
                writer.writerow(early.pop(written).values())
                written += 1
            output.flush()
            progress("Data sets", done, total)
    finally:
        writer.writerows(early[index].values() for index in sorted(early))
        if done < total and sys.exc_info()[0] is not BrokenPipeError:
            print(f"marlr: Stopped after {done:,} of {total:,} data sets.", file=sys.stderr)
