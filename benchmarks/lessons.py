"""Time every control of the lessons in Chromium, from the click to the last change on the page.

The server is new and has compiled nothing, so the first use of each picture counts in full.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from statistics import median

from playwright.sync_api import Locator, Page, sync_playwright
from server import dashboard
from tables import print_row

PAGES = ["one-coin", "two-coins", "x-ray", "hidden-coin", "testable", "reminder"]
QUIET_MILLISECONDS = 800
CLICKABLE = ", ".join(
    f"[data-testid={name}]"
    for name in ("stButton", "stCheckbox", "stNumberInputStepUp", "stButtonGroup", "stSlider")
)
WATCH = """
addEventListener("pointerup", () => { window.clicked = window.changed = performance.now() }, true)
new MutationObserver(changes => {
    if (changes.some(change => change.type != "attributes" || change.target instanceof SVGElement))
        window.changed = performance.now()
}).observe(document, {subtree: true, childList: true, characterData: true, attributes: true})
"""
SETTLED = f"""
document.querySelector("[data-test-script-state=notRunning] .st-key-conclusion")
&& document.querySelector(".st-key-step button")
&& !document.querySelector("[data-testid=stSkeleton], [data-testid=stPlotlyChart]:not(:has(svg))")
&& performance.now() - window.changed > {QUIET_MILLISECONDS}
"""


def seconds_to_answer(page: Page, control: Locator) -> float:
    kind = control.get_attribute("data-testid")
    if kind == "stSlider":
        track = control.bounding_box()
        thumb = control.get_by_role("slider").bounding_box()
        assert track and thumb
        on_the_left = thumb["x"] < track["x"] + track["width"] / 2
        across = track["x"] + track["width"] * (0.8 if on_the_left else 0.2)
        page.mouse.click(across, thumb["y"] + thumb["height"] / 2)
    else:
        inner = {"stButtonGroup": "button", "stButton": "button", "stCheckbox": "label"}.get(
            kind or ""
        )
        (control.locator(f"{inner}:visible").last if inner else control).click()
    page.wait_for_function(SETTLED)
    return float(page.evaluate("window.changed - window.clicked")) / 1000


def time_page(page: Page, address: str) -> Iterator[tuple[str, float]]:
    """Each control's name and time, step by step."""
    page.goto(address)
    page.wait_for_function(SETTLED)
    steps = page.locator(".st-key-step button")
    for number, step in enumerate(steps.all_inner_texts()):
        if number:
            yield f"{step}: open", seconds_to_answer(page, steps.nth(number))
        prediction = page.locator(".st-key-prediction [data-testid=stButtonGroup]")
        yield f"{step}: predict", seconds_to_answer(page, prediction)
        # From the last up, so that Clear comes before the buttons that toss.
        for control in reversed(page.get_by_test_id("stColumn").locator(CLICKABLE).all()):
            if control.count() and control.is_enabled():
                name = control.inner_text().split("\n")[0] or "+"
                yield f"{step}: {name}", seconds_to_answer(page, control)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", nargs="+", choices=PAGES, default=PAGES)
    pages = parser.parse_args().pages
    with (
        tempfile.TemporaryDirectory() as empty,
        dashboard({"NUMBA_CACHE_DIR": empty}) as (port, _),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.add_init_script(WATCH)
        print_row("Page", "Controls", "Median (s)", "Slowest (s)", "Slowest control", header=True)
        for name in pages:
            times = list(time_page(page, f"http://127.0.0.1:{port}/{name}"))
            control, slowest = max(times, key=lambda timed: timed[1])
            typical = median(seconds for _, seconds in times)
            print_row(name, len(times), f"{typical:.2f}", f"{slowest:.2f}", control)


if __name__ == "__main__":
    main()
