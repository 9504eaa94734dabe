"""`marlr simulate`: one incomplete data set."""

from argparse import ArgumentParser, Namespace

from marlr_core.cli.scenario import add_scenario_options, checked_output, read_scenario


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario_options(parser)


def run(args: Namespace) -> None:
    from marlr_core.cli.progress import progress_bar
    from marlr_core.parallel import root_seed
    from marlr_core.simulation.datasets import draw_dataset
    from marlr_core.simulation.export import write_csv

    scenario, seed = read_scenario(args), root_seed(args.seed)
    with checked_output(args).open() as output, progress_bar() as progress:
        write_csv(draw_dataset(scenario, seed, 0), output, progress)
