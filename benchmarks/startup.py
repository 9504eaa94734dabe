"""The first minute: seconds from typing `marlr` to what a real Chromium shows.

    python benchmarks/startup.py [--repeats 3]

The very first start has an empty folder for compiled kernels. Later starts reuse that folder.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from statistics import median

from playwright.sync_api import Browser, sync_playwright
from server import dashboard
from tables import print_row

# Each is awaited in turn.
MILESTONES = {
    "page drawn": "h1",
    "sliders": "[data-testid=stSlider]",
    "first bars": ".barlayer .point",
    "whole histogram": ".st-key-reading strong",
}


def start(browser: Browser, kernel_folder: str) -> list[float]:
    with browser.new_context() as context:
        page = context.new_page()
        typed = time.perf_counter()
        with dashboard({"NUMBA_CACHE_DIR": kernel_folder}) as (port, _):
            page.goto(f"http://127.0.0.1:{port}", wait_until="commit")
            seconds = []
            for selector in MILESTONES.values():
                page.wait_for_selector(selector, state="attached", timeout=300_000)
                seconds.append(time.perf_counter() - typed)
    return seconds


def help_seconds() -> float:
    typed = time.perf_counter()
    subprocess.run([sys.executable, "-m", "marlr_core", "--help"], check=True, capture_output=True)
    return time.perf_counter() - typed


def main() -> None:
    parser = ArgumentParser(description="Seconds from typing `marlr` to the first histogram.")
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    runs: dict[str, list[list[float]]] = {"very first": [], "later": []}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(repeats):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as kernel_folder:
                for kind in runs:
                    runs[kind].append(start(browser, kernel_folder))

    print(f"Median seconds of {repeats} starts\n")
    print_row("Start", *MILESTONES, header=True)
    for kind, times in runs.items():
        medians = (f"{median(column):.1f}" for column in zip(*times, strict=True))
        print_row(kind, *medians)
    print(f"\n`marlr --help`: {median(help_seconds() for _ in range(repeats)):.2f} s")


if __name__ == "__main__":
    main()
