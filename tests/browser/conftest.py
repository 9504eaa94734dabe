"""One real server and one real Chromium for all the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 120  # The first run compiles the kernels.
IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        candidates = (
            "chromium",
            "chromium-browser",
            playwright.chromium.executable_path,
            "google-chrome",
        )
        path = next(filter(None, map(shutil.which, candidates)), None)
        if path is None:
            give_up = pytest.fail if os.environ.get("MARLR_REQUIRE_BROWSER") else pytest.skip
            give_up("no Chromium: install it, or run `python -m playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The address of the dashboard, started as a user starts it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log.txt"
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=ROOT, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="session")
def wait_idle():
    """`wait_idle(page)` returns once the page's script has finished without an error."""

    def wait(page):
        page.wait_for_timeout(300)  # Widgets send their values after a short delay.
        page.wait_for_selector(IDLE)
        page.wait_for_function("!document.querySelector('[data-testid=stSkeleton]')")
        assert page.get_by_test_id("stException").count() == 0

    return wait


@pytest.fixture
def open_page(browser, server, wait_idle):
    """`open_page("one-coin?seed=1")` opens a link as a new visitor, at 1280x720."""
    contexts = []

    def open_link(link="", **context_options):
        options = {"viewport": {"width": 1280, "height": 720}} | context_options
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(f"{server}/{link}")
        page.wait_for_selector("[data-testid=stHeading], [data-testid=stException]")
        wait_idle(page)
        return page

    yield open_link
    for context in contexts:
        context.close()
