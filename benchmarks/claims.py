"""The test of a claim: its false alarms, its power beside Heckman's two-step, and its time.

    python benchmarks/claims.py level | power | false-claim | time   NHANES_CSV

NHANES_CSV is the 2011-12 wave of R's NHANES package, for adults. Each part prints a Markdown table.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scenes
from joblib import parallel_config
from scenes import Maker, Random, Scene
from scipy.stats import norm
from tables import print_row

import marlr_core as marlr
from marlr_core.parallel import run_tasks, stream

ALPHA = 0.05


def verdict(make: Maker, n: int, tilt: float, seed: tuple[int, ...], index: int) -> str:
    scene = make(n, stream(*seed, index), tilt)
    return str(marlr.mar_test(scene.table, scene.claim).verdict)


def shares(task: Callable[[int], str], tables: int) -> dict[str, float]:
    counts = Counter(run_tasks(task, range(tables)))
    return {key: 100 * counts[key] / tables for key in marlr.Verdict}


def rates(makers: dict[str, Maker], args: Any, tilt: float) -> None:
    """The share of `mar-rejected`, and in brackets of `model-misfit`."""
    print_row("Scene", *(f"{n:,} rows" for n in args.sizes), header=True)
    cells = []
    for name, make in makers.items():
        row = [
            shares(partial(verdict, make, n, tilt, (args.seed, n, *name.encode())), args.tables)
            for n in args.sizes
        ]
        cells += [cell["mar-rejected"] for cell in row]
        print_row(name, *(f"{c['mar-rejected']:.1f} ({c['model-misfit']:.1f})" for c in row))
    print(f"\nOver all cells: {np.mean(cells):.1f}%")


def falsified(make: Maker) -> Maker:
    """Y follows X after all, and its gaps are completely at random."""

    def false_claim(n: int, rng: Random, _: float) -> Scene:
        scene = make(4 * n, rng, 0.0)
        frame = scene.frame.dropna().head(n).reset_index(drop=True)
        x = pd.factorize(frame["x"], sort=True)[0]
        y = scenes.hidden(frame["y"] + 0.3 * x / x.std(), np.full(n, -0.7), rng)
        return Scene(frame.assign(y=y), scene.claim, np.nan, scene.options)

    return false_claim


def heckman_scene(n: int, rng: Random, rho: float) -> Scene:
    """Heckman's own model: a probit for answering, whose error goes with the outcome's."""
    z, noise, reluctance, own = rng.normal(size=(4, n))
    x = 0.6 * z + 0.8 * noise
    y = 0.6 * z + 0.8 * (rho * reluctance + np.sqrt(1 - rho**2) * own)
    y = pd.Series(y).mask(-0.55 + 0.5 * x + 0.2 * z + reluctance > 0)
    return Scene(pd.DataFrame({"x": x, "z": z, "y": y}), scenes.GIVEN_Z, 0.0)


def two_step(n: int, rho: float, seed: tuple[int, ...], index: int) -> str:
    """The t test of the inverse Mills ratio, whose plain standard error is right under MAR."""
    import statsmodels.api as sm

    frame = heckman_scene(n, stream(*seed, index), rho).frame
    seen = frame["y"].notna()
    score = sm.Probit(seen, sm.add_constant(frame[["x", "z"]])).fit(disp=0).fittedvalues
    terms = sm.add_constant(frame[["z"]].assign(mills=norm.pdf(score) / norm.cdf(score)))
    pvalue = sm.OLS(frame["y"][seen], terms[seen]).fit().pvalues["mills"]
    return "mar-rejected" if pvalue <= ALPHA else "not-rejected"


def beside_heckman(args: Any) -> None:
    print()
    print_row("ρ", "marlr", "Heckman's two-step", header=True)
    for rho in (0.0, 0.3, 0.5, 0.7):
        seed = args.seed, round(10 * rho)
        tests = partial(verdict, heckman_scene, 2000, rho, seed), partial(two_step, 2000, rho, seed)
        print_row(rho, *(f"{shares(test, args.tables)['mar-rejected']:.1f}" for test in tests))


def timings(survey: pd.DataFrame) -> None:
    design: dict[str, Any] = {"weights": "WTMEC2YR", "strata": "SDMVSTRA", "clusters": "SDMVPSU"}
    claim = marlr.Claim("Poverty", "Race1", ["Age", "Education"])
    jobs = {"NHANES with its design": (survey, design, claim)}
    for name in ("straight", "gaps in Z"):
        for n in (2000, 20_000, 200_000):
            scene = (scenes.BASIC | scenes.HARDER)[name](n, stream(0), 0.0)
            jobs[f"{name}, {n:,} rows"] = scene.frame, {}, scene.claim
    print_row("Table", "Seconds", header=True)
    for name, (frame, options, own) in jobs.items():
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            marlr.mar_test(marlr.Table(frame, **options), own)
            seconds.append(time.perf_counter() - start)
        print_row(name, f"{np.median(seconds):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["level", "power", "false-claim", "time"])
    parser.add_argument("nhanes", type=Path)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--sizes", type=int, nargs="+")
    parser.add_argument("--scenes", nargs="+", help="default: all")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    survey = marlr.read_table(args.nhanes)
    if args.part == "time":
        return timings(survey)
    five = scenes.BASIC | {"real rows": scenes.real_rows(survey)}
    makers = {
        "level": five | scenes.HARDER,
        "power": five,
        "false-claim": {name: falsified(make) for name, make in five.items()},
    }[args.part]
    args.sizes = args.sizes or ([300, 2000, 20_000] if args.part == "level" else [2000])
    with parallel_config(backend="loky", n_jobs=args.jobs):
        rates({name: makers[name] for name in args.scenes or makers}, args, args.part == "power")
        if args.part == "power":
            beside_heckman(args)
    return None


if __name__ == "__main__":
    main()
