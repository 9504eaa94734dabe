"""How often the test rejects: false alarms, power, and false blame under a wrong model.

    python benchmarks/validity.py level | power | alarm | wrong-model FOLDER

FOLDER holds the UCI files named in `REAL_TABLES`. Each part prints a Markdown table.
"""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from mar_mechanisms import OUTSIDE_THE_FAMILY, Hide, logistic, mcar
from tables import print_row

import marlr_core as marlr
from marlr_core.monte_carlo import binomial_interval
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.sampling import sample_cases
from marlr_core.parallel import run_tasks, stream
from marlr_core.simulation.datasets import Dataset, draw_dataset
from marlr_core.simulation.scenario import Scenario

ALPHA = 0.05
NULLS = ("MCAR", "strong MAR", *OUTSIDE_THE_FAMILY)
# The first column of each is the class of naive Bayes.
REAL_TABLES = {
    "house-votes-84.data": ["col1", "col2", "col4", "col5", "col6", "col7", "col8"],
    "mammographic_masses.data": ["Severity", "Shape", "Margin", "Density"],
    "adult-first5000.data": ["col15", "col2", "col6", "col8", "col9", "col10"],
    "breast-cancer.csv": ["col10", "col2", "col5", "col6", "col7", "col9"],
}


def draw(network_name: str, n: int, mechanism: str, seed: int, index: int) -> Dataset:
    """`mechanism` is one of `NULLS`, or "paper"."""
    if mechanism not in OUTSIDE_THE_FAMILY:
        sigma = 0 if mechanism == "MCAR" else 0.05
        scenario = Scenario(
            network_name, n, sigma=sigma, mechanism="paper" if mechanism == "paper" else "mar"
        )
        return draw_dataset(scenario, seed, index)
    network, rng = load_bundled(network_name), stream(seed, index)
    cases = sample_cases(network, n, rng)
    missing_codes = np.array(network.cardinalities, dtype=np.uint8)[:, None]
    hidden = OUTSIDE_THE_FAMILY[mechanism](cases, rng)
    return Dataset(network, (), np.where(hidden, missing_codes, cases))


class Outcome(NamedTuple):
    """The p-value is counted too, since the verdict's checks could hide one that is too small."""

    significant: bool
    mar_rejected: bool


def outcome(frame: pd.DataFrame, model: str, resamples: int, rng: np.random.Generator) -> Outcome:
    with parallel_config(n_jobs=1):
        result = marlr.mar_test(frame, model, n_resamples=resamples, alpha=ALPHA, rng=rng)
    return Outcome(result.pvalue <= ALPHA, result.verdict == marlr.Verdict.MAR_REJECTED)


def simulated_outcome(
    network: str, n: int, mechanism: str, resamples: int, seed: int, index: int
) -> Outcome:
    frame = draw(network, n, mechanism, seed, index).to_frame()
    return outcome(frame, network, resamples, stream(seed, index, 1))


def base_experiment(resamples: int, seed: int, index: int) -> dict[str, float]:
    frame = draw("asia", 5000, "paper", seed, index).to_frame()
    under_mcar = draw("asia", 5000, "MCAR", seed + 1, index).to_frame()
    with parallel_config(n_jobs=1):
        result = marlr.mar_test(frame, "asia", n_resamples=resamples, rng=stream(seed, index, 1))
    return {
        "lr": result.statistic,
        "lr under MCAR": marlr.likelihood_ratio(under_mcar, "asia").lr,
        "LR against its own κ": result.lr_pvalue <= ALPHA,
        "Edge scan alone": result.scan_pvalue <= ALPHA,
        "`pvalue`: both together": result.pvalue <= ALPHA,
        "Verdict `mar-rejected`": result.verdict == marlr.Verdict.MAR_REJECTED,
    }


def blames_mar(
    table: pd.DataFrame, hide: Hide, model: str, resamples: int, seed: int, index: int
) -> bool:
    rng = stream(seed, index)
    cases = np.array([pd.factorize(table[name])[0] for name in table], dtype=np.uint8)
    frame = table.mask(hide(cases, rng).T)
    return outcome(frame, model, resamples, rng).mar_rejected


def share(outcomes: Iterable[bool]) -> str:
    hits = list(outcomes)
    low, high = binomial_interval(sum(hits), len(hits))
    return f"{100 * np.mean(hits):.1f} ({100 * low:.1f}–{100 * high:.1f})"


def shares(task: Callable[[int], Outcome], datasets: int) -> list[str]:
    return [share(hits) for hits in zip(*run_tasks(task, range(datasets)), strict=True)]


def level(args: argparse.Namespace) -> None:
    print("Each cell: `pvalue` ≤ α; verdict `mar-rejected`.\n")
    print_row("Network", "N", *args.nulls, header=True)
    seed = args.seed
    for network in args.networks:
        for n in args.sizes:
            tasks = (
                partial(simulated_outcome, network, n, null, args.resamples, seed + column)
                for column, null in enumerate(args.nulls)
            )
            print_row(network, n, *("; ".join(shares(task, args.datasets)) for task in tasks))
            seed += len(args.nulls)


def power(args: argparse.Namespace) -> None:
    task = partial(base_experiment, args.resamples, args.seed)
    runs = pd.DataFrame(run_tasks(task, range(args.datasets)))
    print_row("Rule", "Rejected, %", header=True)
    kappa = runs.pop("lr under MCAR").quantile(ALPHA)
    print_row("LR against one κ from MCAR runs", share(runs.pop("lr") < kappa))
    for rule in runs:
        print_row(rule, share(runs[rule]))


def alarm(args: argparse.Namespace) -> None:
    print_row("Mechanism", "`pvalue` ≤ α, %", "`mar-rejected`, %", header=True)
    for row, mechanism in enumerate(("MCAR", "strong MAR", "paper")):
        task = partial(simulated_outcome, "alarm", 5000, mechanism, args.resamples, args.seed + row)
        print_row(mechanism, *shares(task, args.datasets))


def wrong_model(args: argparse.Namespace) -> None:
    print_row("Table", "Rows", "Columns", "MCAR holes", "MAR holes", header=True)
    for row, (name, columns) in enumerate(REAL_TABLES.items()):
        table = marlr.read_table(args.folder / name)[columns].dropna()
        model = f"naive-bayes:{columns[0]}"
        tasks = (
            partial(blames_mar, table, hide, model, args.resamples, args.seed + row)
            for hide in (mcar, logistic)
        )
        print_row(
            name, *table.shape, *(share(run_tasks(task, range(args.datasets))) for task in tasks)
        )


def main() -> None:
    parts = {"level": level, "power": power, "alarm": alarm, "wrong-model": wrong_model}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--networks", nargs="+", default=["asia", "survey", "cancer"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[500, 5000])
    parser.add_argument("--nulls", nargs="+", choices=NULLS, default=NULLS)
    parser.add_argument("--datasets", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=199)
    parser.add_argument("--seed", type=int, default=2006)
    args = parser.parse_args()
    # Small tables spend much of their time in Python, where threads would take turns.
    with parallel_config(backend="loky"):
        parts[args.part](args)


if __name__ == "__main__":
    main()
