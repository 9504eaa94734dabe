"""Print the measurements that docs/paper.md sets beside the claims of Jaeger (2006)."""

import argparse
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from tables import print_row

from marlr_core.likelihood.ratio import compute_ratio
from marlr_core.likelihood.sampled_constraints import sampled_lf
from marlr_core.parallel import run_tasks, stream
from marlr_core.simulation.datasets import draw_dataset
from marlr_core.simulation.scenario import Scenario
from marlr_core.teaching.paper.alarm import SCENARIOS, AlarmRatios
from marlr_core.teaching.paper.carness import TowardsCar
from marlr_core.teaching.paper.density import ModelDensity
from marlr_core.teaching.paper.mixtures import SIZES, MixturesTowardsCar
from marlr_core.teaching.paper.runs import Experiment, Run, Series, share_below, signed, statistic
from marlr_core.teaching.paper.variance import SourcesOfVariance

Finished = TypeVar("Finished", bound=Experiment)

QUANTILES = ("5%", "Median", "95%")


def finished(experiment: Finished) -> Finished:
    list(experiment.run(run_tasks))
    return experiment


def print_table(title: str, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    print(f"\n{title}\n")
    print_row(*header, header=True)
    for row in rows:
        print_row(*row)


def quantiles(series: Series[float], decimals: int = 4) -> list[str]:
    return [signed(value, decimals) for value in np.quantile(series.values, (0.05, 0.5, 0.95))]


def variance(datasets: int, seed: int) -> None:
    rows = [
        (each.label, signed(float(np.mean(each.values))), f"{np.std(each.values, ddof=1):.6f}")
        for each in finished(SourcesOfVariance(datasets, seed)).series
    ]
    print_table("Figure 1", ("Data sets", "Mean LR", "Standard deviation"), rows)
    full = [Run(Scenario(), seed, index) for index in range(datasets)]
    single = [replace(run, start=run.index) for run in full]
    errors = abs(np.array([*run_tasks(statistic, full)]) - [*run_tasks(statistic, single)])
    print(
        f"\nOne random start misses the default LR by over 0.0001 in {np.mean(errors > 1e-4):.0%} "
        f"of the data sets, and by at most {errors.max():.4f}."
    )


def carness(datasets: int, seed: int) -> None:
    experiment = finished(TowardsCar(datasets, seed))
    rows = [
        (each.label, *quantiles(each), f"{share_below(each, experiment.by_sigma[-1]):.0%}")
        for each in experiment.series
    ]
    # The first row's share is the single κ's power, which validity.py measures on more data sets.
    rows[0] = (*rows[0][:-1], "[See validity](validity.md#power)")
    print_table("Figure 2", ("Setting", *QUANTILES, "Below κ"), rows)


def alarm(datasets: int, seed: int) -> None:
    # As uneven as the paper's mechanism but car, to show what calibration rejects by mistake.
    control = {"car (MAR, σ = 0.05)": Scenario("alarm", mechanism="mar")}
    experiment, rows = finished(AlarmRatios(datasets, seed, scenarios=SCENARIOS | control)), []
    for sampled in (False, True):
        raw = [experiment.raw(row, sampled=sampled) for row in range(len(experiment.ratios))]
        for row, each in enumerate(raw):
            positive = sum(value > 0 for value in each.values)
            calibrated = "" if sampled else f"{experiment.rejected(row) / datasets:.0%}"
            shares = f"{positive / datasets:.0%}", f"{share_below(each, raw[0]):.0%}", calibrated
            rows.append((each.label, experiment.ratios[row].label, *quantiles(each, 3), *shares))
    header = ("Lf", "Data", *QUANTILES, "Above 0", "Below κ", "Rejected, calibrated")
    print_table("Figure 3", header, rows)


def density(datasets: int, seed: int) -> None:
    experiment = finished(ModelDensity(18, datasets, seed))
    panels = zip(experiment.edges.values(), experiment.not_car, experiment.mcar, strict=True)
    rows = sorted(
        (edges, quantiles(each)[1], quantiles(mcar)[1], f"{share_below(each, mcar):.0%}")
        for edges, each, mcar in panels
    )
    print_table("Figure 4", ("Edges", "Median, σ = 0.05", "Median, MCAR", "Below κ"), rows)


def mixtures(repeats: int, seed: int) -> None:
    rows = [
        (each.label, *(f"{distance:.3f}" for distance in np.mean(each.values, axis=0)[::2]))
        for each in finished(MixturesTowardsCar(1.0, repeats, seed)).series
    ]
    print_table("Theorem 1", ("Mechanisms", *(f"l = {size}" for size in SIZES[::2])), rows)


def constraints(datasets: int, seed: int) -> None:
    multiples, rows = (2, 8, 32), []
    for network in ("asia", "alarm"):
        excess = []
        for index in range(datasets):
            dataset = draw_dataset(Scenario(network, sigma=0), seed, index)
            observations, rng = dataset.observations, stream(seed, index)
            lf = compute_ratio(observations, dataset.network.structure, rng=seed).lf
            excess.append([sampled_lf(observations, rng, times) - lf for times in multiples])
        rows.append((network.capitalize(), *map(signed, np.mean(excess, axis=0))))
    print_table("Excess of sampled Lf", ("Network", *(f"{times}K" for times in multiples)), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200, help="for each small network's panel")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    variance(args.datasets, args.seed)
    carness(args.datasets, args.seed)
    alarm(max(2, 3 * args.datasets // 20), args.seed)
    density(args.datasets, args.seed)
    mixtures(max(1, args.datasets // 10), args.seed)
    constraints(max(1, args.datasets // 40), args.seed)
    print(f"\n{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
