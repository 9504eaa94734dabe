"""A class of 30 on one real server: answer times, errors and memory.

    python benchmarks/load.py [--seconds 180]

Eighteen visitors move the lessons' sliders and eight the explore page's, three upload and test one
table after another, and one runs Alarm. Each waits one to five seconds between actions. The
explorers don't always wait for their histogram, so they also abandon runs.
"""

import asyncio
import random
import time
from argparse import ArgumentParser
from collections import defaultdict
from itertools import count, cycle, islice

import numpy as np
import psutil
from server import dashboard
from tables import print_row
from visitor import visit

from marlr_core.simulation.datasets import simulate

LESSONS = ("one-coin", "two-coins", "x-ray", "hidden-coin", "testable", "mystery")
ALARM = "?network=Alarm&datasets=20"


class Lecture:
    """What the visitors do, and the seconds that each kind of visitor waited."""

    def __init__(self, port: int, seconds: float) -> None:
        self._port = port
        self._end = time.monotonic() + seconds
        self.waits: dict[str, list[float | None]] = defaultdict(list)
        self.errors: list[str] = []

    @property
    def running(self) -> bool:
        return time.monotonic() < self._end

    async def slide(
        self, kind: str, link: str, key: str, patience: float | None, seed: int
    ) -> None:
        rng = random.Random(seed)
        await asyncio.sleep(rng.uniform(0, 5))
        async with visit(self._port, link) as visitor:
            while self.running:
                self.waits[kind].append(await visitor.rerun(patience))
                await asyncio.sleep(rng.uniform(1, 5))
                visitor.move_slider(rng, key)
        self.errors += visitor.errors

    async def analyse(self, seed: int) -> None:
        for number in count():
            if not self.running:
                return
            async with visit(self._port, "analyse") as visitor:
                await visitor.rerun()
                await visitor.upload("survey.csv", await asyncio.to_thread(table, seed, number))
                self.waits["upload and test"].append(await visitor.rerun())
                if not visitor.shown("download_button"):
                    self.errors.append("An upload ended without a result.")
            self.errors += visitor.errors


def table(seed: int, number: int) -> bytes:
    return simulate(n=1000, rng=(seed, number)).to_csv(index=False, na_rep="NA").encode()


async def warm_up(port: int) -> None:
    """Open every page once, as the lecturer has before the class arrives."""
    for link in ("", *LESSONS, "analyse"):
        async with visit(port, link) as visitor:
            await visitor.rerun()
            if link == "analyse":
                await visitor.upload("survey.csv", table(99, 0))
                await visitor.rerun()


async def measure(port: int, server: psutil.Process, seconds: float) -> None:
    await warm_up(port)
    lecture = Lecture(port, seconds)
    sliders = [
        *(("lessons", link, "", None) for link in islice(cycle(LESSONS), 18)),
        *(("explore", "", key, 20.0) for key in ("-sigma", "-mu", "-l", "-sigma") * 2),
        ("alarm", ALARM, "-sigma", seconds),
    ]
    visitors = asyncio.gather(
        *(lecture.slide(*plan, seed) for seed, plan in enumerate(sliders)),
        *(lecture.analyse(seed) for seed in range(3)),
    )
    megabytes = []
    while lecture.running:
        megabytes.append(server.memory_info().rss / 1e6)
        await asyncio.sleep(0.5)
    await visitors

    print_row("Visitors", "Answers", "Abandoned", "Median (s)", "95% (s)", header=True)
    for kind, waits in sorted(lecture.waits.items()):
        answered = [wait for wait in waits if wait is not None]
        median, slow = np.percentile(answered or [np.nan], [50, 95])
        print_row(kind, len(answered), waits.count(None), f"{median:.2f}", f"{slow:.2f}")
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(megabytes, 4))
    print(f"\nPeak memory in each quarter of the run: {peaks} MB")
    await asyncio.sleep(5)
    print(f"Server's CPU use 5 s after the last visitor left: {server.cpu_percent(2):.0f}%")
    print(f"Error pages: {len(lecture.errors)}", *sorted(set(lecture.errors)), sep="\n")
    if lecture.errors:
        raise SystemExit(1)


def main() -> None:
    parser = ArgumentParser(description="A class of 30 on one server.")
    parser.add_argument("--seconds", type=float, default=180)
    seconds = parser.parse_args().seconds
    with dashboard() as (port, pid):
        asyncio.run(measure(port, psutil.Process(pid), seconds))


if __name__ == "__main__":
    main()
