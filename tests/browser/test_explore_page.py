import pandas as pd
from playwright.sync_api import expect

from marlr_core.simulation.datasets import simulate
from marlr_core.simulation.study import study

SMALL = "?N=500&datasets=20"
SETTINGS = {"n": 500, "datasets": 20}


def traces(page):
    """The histogram's traces by name, as the browser holds them. The ticks have no name."""
    chart = page.locator(".st-key-histogram .js-plotly-plot")
    chart.locator(".barlayer .point").first.wait_for(state="attached")
    return {trace.get("name"): trace for trace in chart.evaluate("chart => chart.data")}


def slider(page, key):
    return page.locator(f".st-key-{key}").get_by_role("slider")


def test_moving_a_slider_recomputes_the_histogram_beside_the_pinned_one(open_page, wait_idle):
    page = open_page(SMALL)
    legend = page.locator(".st-key-histogram .legend").first
    before = traces(page)
    assert before[None]["x"] == study(**SETTINGS).lr.tolist()
    for key in ("sigma", "datasets", "network", "histogram"):
        expect(page.locator(f".st-key-{key}")).to_be_in_viewport(ratio=1)

    page.get_by_role("button", name="Pin to compare").click()
    wait_idle(page)
    slider(page, "sigma").press("End")
    expect(legend).to_contain_text("σ = 0.089")
    wait_idle(page)
    after = traces(page)
    assert after[None]["x"] == study(**SETTINGS, sigma=0.089).lr.tolist() != before[None]["x"]
    assert sum(after["Pinned: Not MAR, σ = 0.05"]["y"]) == sum(after["MCAR"]["y"]) == 100

    page.reload()
    assert traces(page).keys() == after.keys()

    # σ = 0.089 is impossible at μ = 0.01, so it follows μ down.
    slider(page, "mu").press("Home")
    expect(legend).to_contain_text("σ = 0.009, μ = 0.01")
    slider(page, "mu").press("ArrowRight")
    expect(legend).to_contain_text("σ = 0.009, μ = 0.02")
    assert "sigma=0.009" in page.url


def test_a_link_with_absurd_values_gets_the_usual_job(open_page):
    page = open_page(f"{SMALL}&sigma=nan&mu=7&l=99999999&seed=-1&parents=50&network=x.bif&pin=1_2")
    assert traces(page)[None]["x"] == study(**SETTINGS).lr.tolist()


def test_a_tick_opens_its_data_set_which_downloads(open_page, wait_idle):
    page = open_page(SMALL)
    values = study(**SETTINGS).lr
    page.locator(".subplot.xy2 .point").nth(values.idxmin()).click(force=True)
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"−{-values.min():.4f}")

    page.get_by_role("spinbutton", name="Data set").fill("0")
    page.keyboard.press("Enter")
    wait_idle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    pd.testing.assert_frame_equal(pd.read_csv(download.value.path()), simulate(n=500))


def test_mar_data_are_tested_on_request(open_page):
    page = open_page("?N=100&datasets=20&network=Cancer&holes=MAR&view=Test+them+all")
    expect(page.get_by_text("each rejection is a false alarm")).to_be_visible()
    values = study("cancer", n=100, datasets=20, mechanism="mar").lr
    kappa = study("cancer", n=100, datasets=20, sigma=0).lr.min()
    by_kappa, by_test = page.get_by_test_id("stMetric").all()
    expect(by_kappa).to_contain_text(f"{(values < kappa).sum()} of 20")
    expect(by_test).to_contain_text(" of 20")
