"""Two visitors on a server that has room for one table."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from marlr_core.analysis.reminder import ReminderSurvey


def test_a_full_server_refuses_a_table_until_the_other_visitor_has_left(browser):
    # This table counts as 1.1 MB. Streamlit keeps a closed tab's session for the seconds below.
    table = {"name": "mine.csv", "mimeType": "text/csv", "buffer": ReminderSurvey().to_csv()}
    environment = os.environ | {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "2"}
    command = [sys.executable, "-m", "marlr_core", "--no-browser", "--upload-memory=2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            link = server.stdout.readline().split()[-1] + "/analyse"
            with browser.new_context() as context:
                first, second = context.new_page(), context.new_page()
                for page, outcome in ((first, ".st-key-gaps"), (second, ".stAlert")):
                    page.goto(link)
                    page.locator("input[type=file]").set_input_files(table, timeout=120_000)
                    expect(page.locator(outcome)).to_be_visible()
                expect(second.locator(".stAlert")).to_contain_text("the other uploads leave 0.")

                first.close()
                second.wait_for_timeout(3000)
                second.get_by_role("button", name="Try again").click()
                expect(second.locator(".st-key-gaps")).to_be_visible()
        finally:
            server.kill()
