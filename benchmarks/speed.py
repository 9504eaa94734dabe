"""How long the core takes once compiled.

    python benchmarks/speed.py peer | calls | scale

`peer` needs pyAgrum, from the `benchmarks` extra. Each part prints a Markdown table.
"""

import argparse
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from tables import print_row

import marlr_core as marlr
from marlr_core.likelihood.face_value import probabilities
from marlr_core.likelihood.overlap import find_overlap
from marlr_core.networks.bundled import load_bundled
from marlr_core.networks.models import load_model
from marlr_core.networks.network import Network


def seconds(call: Callable[[], object], repeats: int, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        call()
        times.append(clock() - start)
    return median(times)


def pyagrum_em(frame: pd.DataFrame, network: Network) -> tuple[float, Network]:
    """The CPU time of pyAgrum's EM alone, without reading the table, and what it fitted."""
    import pyagrum

    pyagrum.initRandom(1)
    template = pyagrum.BayesNet()
    for name, levels in zip(network.names, network.levels, strict=True):
        template.add(pyagrum.LabelizedVariable(name, name, list(levels)))
    for edge in network.structure.edges:
        template.addArc(*edge)
    with TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        frame.to_csv(path, index=False, na_rep="?")
        learner = pyagrum.BNLearner(str(path), template, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1e-4)
    learner.useEM(1e-4)
    start = time.process_time()
    fitted = learner.learnParameters(template.dag())
    elapsed = time.process_time() - start
    tables = []
    for child, parents in enumerate(network.structure.parents):
        # pyAgrum lists a table's axes last to first.
        axes = [network.names[member] for member in (child, *reversed(parents))]
        tables.append(fitted.cpt(network.names[child]).reorganize(axes).toarray())
    return elapsed, Network(network.structure, network.levels, tuple(tables))


def peer() -> None:
    columns = "pyAgrum's EM", "Our whole LR", "Ratio", "Its LL_FV", "Ours"
    print_row("Network", "Seed", *columns, header=True)
    for name in ("asia", "alarm"):
        network = load_bundled(name)
        for seed in range(3):
            frame = marlr.simulate(name, sigma=0, rng=seed)
            fit = marlr.likelihood_ratio(frame, name)
            ours = seconds(partial(marlr.likelihood_ratio, frame, name), 15, time.process_time)
            theirs, fitted = pyagrum_em(frame, network)
            table = load_model(network).encode(marlr.Table(frame))
            their_ll = table.shares @ np.log(probabilities(fitted, table.masks))
            times = f"{theirs:.2f} s", f"{1000 * ours:.1f} ms", f"{theirs / ours:.0f}"
            print_row(name, seed, *times, f"{their_ll:.6f}", f"{fit.ll_fv:.6f}")


def calls() -> None:
    asia, alarm = (marlr.simulate(name, sigma=0) for name in ("asia", "alarm"))
    million = marlr.simulate("asia", n=1_000_000, sigma=0)
    marlr.mar_test(alarm.head(100), "alarm", n_resamples=2)
    jobs: dict[str, Callable[[], object]] = {
        "100 Asia data sets, σ = 0.05": partial(marlr.study, "asia"),
        "100 Asia data sets, σ = 0": partial(marlr.study, "asia", sigma=0),
        "LR of a million Asia rows": partial(marlr.likelihood_ratio, million, "asia"),
        "Test on Asia, 199 resamples": partial(marlr.mar_test, asia, "asia"),
        "Test on Alarm, 199 resamples": partial(marlr.mar_test, alarm, "alarm"),
    }
    print_row("Job", "Seconds", header=True)
    for label, job in jobs.items():
        print_row(label, f"{seconds(job, 3, time.perf_counter):.2f}")


def alarm_row(n: int, mu: float, sigma: float) -> tuple[object, ...]:
    """Run in a process of its own, so that the peak memory is this table's."""
    marlr.likelihood_ratio(marlr.simulate("alarm", n=500), "alarm")
    frame = marlr.simulate("alarm", n=n, mu=mu, sigma=sigma)
    process, done, sizes = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    fit = marlr.likelihood_ratio(frame, "alarm")
    elapsed = time.perf_counter() - start
    done.set()
    masks = load_model("alarm").encode(marlr.Table(frame)).masks
    overlap = find_overlap(masks)
    cells = f"{len(overlap.masks):,}" if overlap else "too many"
    lr = f"{'' if fit.exact else '≤ '}{fit.lr:.3f}"
    return f"{len(masks):,}", cells, lr, f"{elapsed:.2f}", f"{max(sizes) / 1e6:.0f}"


def scale() -> None:
    columns = "Distinct rows", "Shared cells", "LR", "Seconds", "Peak MB"
    print_row("N", "μ", "σ", *columns, header=True)
    for mu, sigma in ((0.1, 0.05), (0.1, 0), (0.3, 0)):
        for n in (5000, 50_000):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                print_row(f"{n:,}", mu, sigma, *fresh.submit(alarm_row, n, mu, sigma).result())


if __name__ == "__main__":
    parts = {"peer": peer, "calls": calls, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
