"""The meter's report, here because these tests share one browser."""

from playwright.sync_api import expect

from tests.meter.lanes import NAMES, save_with_events


def test_the_report_needs_nothing_else_keeps_names_as_text_and_zooms(page, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((save_with_events(tmp_path) / "report.html").as_uri())
    assert page.title() == "Turn latency: <i>.wav"
    assert page.inner_text(".lead b") == "500ms"
    assert page.evaluate("data.events.map((event) => event[1])") == NAMES
    page.locator("[data-zoom]").nth(1).click()
    expect(page.locator("canvas")).to_have_attribute("data-view", "3.00 7.70")
    assert (len(requests), page.locator("img").count()) == (1, 0)
