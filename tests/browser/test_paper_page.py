from playwright.sync_api import expect


def test_a_link_opens_a_figure_and_its_slider_recomputes_it(open_page, wait_idle):
    page = open_page("paper?figure=Figure+4&panel-datasets=20&edges=3")
    reading = page.locator(".st-key-reading")
    expect(reading).to_contain_text("With 0, 14, 21, 3 edges")
    chart = page.locator(".st-key-panels")
    expect(chart).to_contain_text("↑ 20")  # Every LR of the dense network is 0.

    page.get_by_role("slider", name="Edges in the last panel").press("ArrowRight")
    expect(reading).to_contain_text("With 0, 14, 21, 4 edges")
    wait_idle(page)
    expect(chart).to_contain_text("Your choice: 4 of 21 edges")
    assert "edges=4" in page.url
