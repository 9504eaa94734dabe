"""What `marlr simulate` and `marlr study` share: the scenario's options and the output file."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from marlr_core.errors import InputError

if TYPE_CHECKING:
    from marlr_core.simulation.scenario import Scenario

_NUMBERS = (
    ("--n", 5000, "cases in a data set"),
    ("--mu", 0.1, "mean chance that a value is missing"),
    ("--sigma", 0.05, "variance of that chance; 0 is MCAR"),
    ("--mixtures", 1, "mechanisms mixed in a data set, the paper's l"),
    ("--max-parents", 2, "most extra parents of an observation node"),
    ("--seed", 0, "the same seed gives the same numbers"),
)


def add_scenario_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "network",
        nargs="?",
        default="asia",
        help="asia (the default), alarm, cancer, survey, sachs, child, simple, medium, dense, "
        "or a network file",
    )
    for option, default, meaning in _NUMBERS:
        parser.add_argument(
            option, type=type(default), default=default, help=f"{meaning} (default: {default})"
        )
    parser.add_argument(
        "--mechanism",
        choices=("paper", "mar"),
        default="paper",
        help="the paper's, which is not MAR (the default), or one that is MAR",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: print it")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")


def read_scenario(args: Namespace) -> "Scenario":
    from marlr_core.networks.models import load_network
    from marlr_core.simulation.scenario import Scenario

    # Loaded here, so that a cluster's workers need no copy of a network file.
    network = load_network(args.network)
    return Scenario(
        network, args.n, args.mu, args.sigma, args.mixtures, args.max_parents, args.mechanism
    )


@contextmanager
def open_output(args: Namespace) -> Iterator[TextIO]:
    if args.output is None:
        yield sys.stdout
        return
    try:
        with args.output.open("w" if args.overwrite else "x", encoding="utf-8") as file:
            yield file
    except FileExistsError:
        raise InputError(f"{args.output} exists. Add --overwrite to replace it.") from None
    except OSError as error:
        raise InputError(f"Can't write {args.output}: {error.strerror or error}.") from None
