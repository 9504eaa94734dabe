"""What `marlr simulate` and `marlr study` share: the scenario's options and the output file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from marlr_core.cli.output import Output, add_overwrite_option, check_outputs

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
    add_overwrite_option(parser)


def read_scenario(args: Namespace) -> "Scenario":
    from marlr_core.networks.models import load_network
    from marlr_core.simulation.scenario import Scenario

    # Loaded here, so that a cluster's workers need no copy of a network file.
    network = load_network(args.network)
    return Scenario(
        network, args.n, args.mu, args.sigma, args.mixtures, args.max_parents, args.mechanism
    )


def checked_output(args: Namespace) -> Output:
    [output] = check_outputs(args.output, inputs=[args.network], overwrite=args.overwrite)
    return output
