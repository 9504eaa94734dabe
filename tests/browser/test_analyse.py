"""The upload page in a real browser."""

import json
import shlex

import pytest
from playwright.sync_api import expect

from marlr_core.analysis.examples import example_source
from marlr_core.cli.main import main

NAMES = ["**bold** $x^2$", "<img src=/pic onerror=alert(1)>", "![a](/pic) =1+1"]
LEVELS = ["</script><b>up", ":red[down]"]


def upload(page, wait_idle, data, name="table.csv"):
    page.locator("input[type=file]").first.set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": data}
    )
    expect(page.get_by_role("button", name="Choose another file")).to_be_visible()
    wait_idle(page)


def download(page, label):
    page.get_by_role("tab", name="Take it away").click()
    with page.expect_download() as pending:
        page.get_by_role("button", name=label).click()
    return pending.value


def test_upload_survives_a_page_switch_and_stays_with_its_visitor(open_page, wait_idle):
    first = open_page("analyse")
    upload(first, wait_idle, example_source("crime").data, "private.csv")
    expect(first.get_by_text("756 in all")).to_be_visible()

    second = open_page("analyse")
    expect(second.get_by_text("Or try an example")).to_be_visible()
    upload(second, wait_idle, b"a,b\nx,p\ny,q\nx,q\n", "private.csv")
    expect(second.locator(".st-key-verdict")).to_contain_text("untestable")
    assert "first_visit" not in second.content()
    second.close()

    verdict = first.locator(".st-key-verdict").inner_text()
    first.get_by_text("Learn", exact=True).click()
    first.get_by_text("The X-ray").click()
    expect(first.get_by_text("756 in all")).to_have_count(0)
    wait_idle(first)
    first.go_back()
    expect(first.get_by_text("756 in all")).to_be_visible()
    wait_idle(first)
    assert first.locator(".st-key-verdict").inner_text() == verdict


def test_a_choice_changes_the_result_and_the_command_repeats_it(
    open_page, wait_idle, tmp_path, monkeypatch, capsys
):
    data = example_source("crime").data.replace(b"?", b"unknown")
    # Tall, because the scroll that Playwright makes as it clicks would close the list again.
    page = open_page("analyse", viewport={"width": 1280, "height": 1600})
    upload(page, wait_idle, data)
    expect(page.locator(".st-key-verdict")).to_contain_text("untestable")
    page.get_by_role("combobox", name="means missing in").click()
    page.get_by_role("option", name="Select all").click()
    expect(page.get_by_text("with 6 missing cells")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("tab", name="Model").click()
    page.get_by_text("Independent", exact=True).click()
    expect(page.locator(".st-key-verdict")).to_contain_text("model-misfit")
    wait_idle(page)

    shown = json.loads(download(page, "Result (JSON)").path().read_text())
    assert shown["statistic"] == pytest.approx(-0.0167869, abs=1e-5)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_bytes(data)
    assert main([*shlex.split(shown["command"])[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == shown


def test_markup_in_names_and_levels_stays_text(open_page, wait_idle, tmp_path):
    cells = [*LEVELS, "?"]
    rows = [[cells[row % 2], cells[row % 6 // 2], cells[row % 5 % 3]] for row in range(90)]
    page = open_page("analyse")
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    upload(page, wait_idle, "\n".join(map(",".join, [NAMES, *rows])).encode(), "_a_ *b*.csv")
    download(page, "Report (HTML)").save_as(tmp_path / "report.html")
    page.get_by_role("tab", name="What was read").click()
    assert not [url for url in requested if url.endswith("/pic")]

    requested.clear()
    report = page.context.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    expect(report.locator("#matrix .main-svg").first).to_be_visible()
    assert len(requested) == 1
    for view in (page, report):
        text = view.locator("body").inner_text().replace("\u2060", "")
        for written in (*NAMES, *LEVELS, "_a_ *b*.csv"):
            assert written in text
        assert view.locator("img[src='/pic'], .katex").count() == 0


def test_a_bad_file_gets_a_message(open_page, wait_idle):
    page = open_page("analyse")
    upload(page, wait_idle, b"a,b,c\n1,2,3\n4,5\n6,7,8\n")
    expect(page.get_by_test_id("stAlert")).to_contain_text("Line 3 has 2 cells")
    page.get_by_role("button", name="Choose another file").click()
    page.get_by_role("button", name="MAR rejected").click()
    expect(page.locator(".st-key-verdict")).to_contain_text("mar-rejected")
