"""`marlr --share`, on loopback."""

import subprocess
import sys
from urllib.parse import unquote

import pytest
import requests
import segno
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


@pytest.fixture(scope="module")
def links():
    """The lecturer's own link and the class's, as printed."""
    command = [sys.executable, "-m", "marlr_core", "--no-browser", "--share", "127.0.0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield [process.stdout.readline().split()[-1] for _ in range(2)]
        finally:
            process.kill()


@pytest.mark.parametrize("wrong", ["", "{code}x/", "{short}/", "x/{code}/", "é/"])
def test_every_route_turns_away_a_visitor_without_the_code(links, wrong):
    server, code = links[0].rsplit("/", 1)
    start = f"{server}/{wrong.format(code=code, short=code[:-1])}"
    with requests.Session() as session:
        session.trust_env = False
        session.cookies[f"marlr-{server.rsplit(':')[-1]}"] = "stale"
        routes = ["", "one-coin", "favicon.png", "_stcore/health", "_stcore/metrics", "media/a.csv"]
        answers = [session.get(start + route, allow_redirects=False) for route in routes]
        answers.append(session.put(start + "_stcore/upload_file/a/b", files={"file": b"1"}))
        assert session.get(links[1] + "_stcore/health").status_code == 200
    assert {answer.status_code for answer in answers} == {403}
    assert not any(code in answer.text + str(answer.headers) for answer in answers)
    if start.isascii():
        with pytest.raises(InvalidStatus, match="403"):
            connect(start.replace("http", "ws") + "_stcore/stream", proxy=None)


def test_a_link_that_the_lecturer_copies_works_for_a_student(browser, links):
    own, shared = links
    with browser.new_context() as lecturer, browser.new_context() as student:
        page = lecturer.new_page()
        lecturer.request.get(own)
        page.goto(own.rsplit("/", 1)[0] + "/x-ray?step=Why")  # As the lecture plan has it.
        page.get_by_text("Record the swelling").click(timeout=120_000)
        page.get_by_role("button", name="Join").click()
        drawn = page.get_by_alt_text("QR code").get_attribute("src")
        assert unquote(drawn) == unquote(
            segno.make_qr(shared).svg_data_uri(light="white", omitsize=True)
        )
        copied = page.url
        assert copied.startswith(shared + "x-ray?")

        page = student.new_page()
        page.goto(copied)
        expect(page.locator(".st-key-conclusion")).to_contain_text("who look alike on record")
        page.get_by_test_id("stTopNavSection").filter(has_text="Test").click()
        page.get_by_test_id("stTopNavDropdownLink").click()
        table = {"name": "mine.csv", "mimeType": "text/csv", "buffer": b"a,b\n1,2\n3,\n"}
        page.locator("input[type=file]").set_input_files(table)
        expect(page.get_by_role("heading", name="mine.csv")).to_be_visible()
