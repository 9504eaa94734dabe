"""Reads the command line and hands it to one of the commands."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence

from marlr_core.cli import testing
from marlr_core.errors import InputError

_COMMANDS = {
    "test": (testing, "test a data file for missing at random"),
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="marlr")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input, 130 after Ctrl-C."""
    args = build_parser().parse_args(arguments)
    try:
        args.run(args)
    except InputError as error:
        print(f"marlr: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
