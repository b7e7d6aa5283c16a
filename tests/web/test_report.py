"""The meter's report, here because these tests share one browser."""

import pytest
from playwright.sync_api import expect

from tests.meter.lanes import LONG_NAME, NAMES, save_hour, save_pool, save_with_events

pytestmark = pytest.mark.slow

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def hour(page, tmp_path):
    page.goto((save_hour(tmp_path) / "report.html").as_uri())
    return page


@pytest.fixture
def pool(page, tmp_path):
    page.goto((save_pool(tmp_path) / "report.html").as_uri())
    return page


def view_s(page):
    start_s, end_s = map(float, page.get_attribute("canvas", "data-view").split())
    return start_s, end_s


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


def test_the_slowest_turn_is_a_click_away(hour):
    assert hour.inner_text("#view") == "Showing 0:00 to 1:00 of 1:00:00"
    hour.get_by_role("button", name="turn 301 at 39:02.0").click()
    assert view_s(hour) == (2340, 2346.5)
    assert "2,500" in hour.inner_text("[aria-current]")
    hour.get_by_role("button", name="Latency").click()
    latencies = hour.locator("#turns tbody td:nth-child(3)").all_inner_texts()
    assert (latencies[0], latencies[-2:]) == ("2,500", ["N/A", "N/A"])
    hour.click("#show-all")
    hour.click("canvas", position=hour.evaluate("dotOf(data.turns[300])"))
    assert view_s(hour) == (2340, 2346.5)


def test_turns_that_are_left_out_say_so_and_every_flag_is_explained(hour):
    hour.select_option("#filter", "left-out")
    flags = hour.locator("#turns tbody tr:visible td:nth-child(4)").all_inner_texts()
    assert flags == ["left out: double talk, cut off", "left out: unanswered"]
    assert {"left out", "double talk", "cut off", "unanswered"} < set(hour.locator("dt").all_inner_texts())
    assert "a turn that is left out" in hour.inner_text(".legend")


def test_figures_read_the_same_everywhere_and_one_turn_is_not_nothing(hour):
    assert hour.locator(".tile", has_text="Cut off").locator("b").inner_text() == "0.2%"
    assert hour.evaluate("data.turns[0].label") == hour.inner_text("td.latency") + " ms"


def test_a_focused_row_leaves_other_keys_alone(hour):
    rows = hour.locator("[data-zoom]")
    rows.first.focus()
    hour.keyboard.press("Tab")
    expect(rows.nth(1)).to_be_focused()
    hour.keyboard.press("Enter")
    expect(rows.nth(1)).to_have_attribute("aria-current", "true")


def test_the_wheel_scrolls_the_page_and_zooms_only_with_control(hour):
    hour.hover("canvas")
    hour.keyboard.down("Control")
    hour.mouse.wheel(0, -100)
    expect(hour.locator("canvas")).not_to_have_attribute("data-view", "0.00 60.00")
    hour.keyboard.up("Control")
    zoomed_s, scrolled = view_s(hour), hour.evaluate("scrollY")
    hour.mouse.wheel(0, 200)
    expect(hour.locator("header")).not_to_be_in_viewport()
    assert hour.evaluate("scrollY") > scrolled
    assert view_s(hour) == zoomed_s


def test_a_phone_shows_the_flags_and_a_pinch_zooms(hour):
    hour.set_viewport_size(PHONE)
    flags = hour.locator(".left-out .text").first.bounding_box()
    assert (
        flags["x"] + flags["width"] <= PHONE["width"] == hour.evaluate("document.documentElement.scrollWidth")
    )
    hour.locator("canvas").scroll_into_view_if_needed()
    y = hour.locator("canvas").bounding_box()["y"] + 200
    touch = hour.context.new_cdp_session(hour)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    for kind, apart in (("touchStart", 30), ("touchMove", 60), ("touchMove", 120)):
        fingers = [{"id": 0, "x": 180 - apart, "y": y}, {"id": 1, "x": 180 + apart, "y": y}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(hour.locator("canvas")).not_to_have_attribute("data-view", "0.00 60.00")
    start_s, end_s = view_s(hour)
    assert end_s - start_s == pytest.approx(15, abs=0.1)


def test_printing_keeps_every_row(hour):
    hour.select_option("#filter", "left-out")
    hour.emulate_media(media="print")
    assert hour.locator("#turns tbody tr:visible").count() == 459
    assert hour.locator("#turns .scroll").evaluate("(box) => box.scrollHeight <= box.clientHeight")


def test_a_pool_gives_every_time_on_its_own_calls_clock(pool):
    places = pool.locator("#turns .place").all_inner_texts()
    assert places[:2] == ["first.wav 0:11.0", f"{LONG_NAME} 0:02.0"]
    pool.locator("#interruptions .place", has_text=f"{LONG_NAME} 0:04.0").click()
    assert pool.inner_text("#view") == f"Showing {LONG_NAME} 0:02.0 to {LONG_NAME} 0:06.4"


def test_the_counts_add_up_and_a_failed_gate_names_its_figure(pool):
    assert pool.inner_text("#tally").startswith(
        "Rows: 5 (3 measured, 1 cut off, 1 unanswered). The user's turns: 4, because"
    )
    assert "1 of the user's 4 turns" in pool.locator(".tile", has_text="Unanswered").inner_text()
    assert "p95 falls on an unanswered turn (1 unanswered, 3 measured)" in pool.inner_text(".failed")


def test_a_phone_shows_a_pools_calls_and_has_room_for_a_finger(pool):
    pool.set_viewport_size(PHONE)
    assert pool.locator("#turns .scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")
    boxes = [each.bounding_box() for each in pool.locator("button, select, [data-zoom]").all()]
    assert min(min(box["width"], box["height"]) for box in boxes) >= 44


def test_the_filter_and_its_rows_agree_after_back(hour):
    hour.select_option("#filter", "left-out")
    hour.goto("about:blank")
    hour.go_back()
    expect(hour.locator("#filter")).to_have_value("left-out")
    expect(hour.locator("#turns tbody tr:visible")).to_have_count(2)


def test_a_dot_says_what_it_is_and_a_long_table_that_it_scrolls(hour):
    hour.hover("canvas", position=hour.evaluate("dotOf(data.turns[300])"))
    expect(hour.locator("canvas")).to_have_attribute("title", "Turn 301 at 39:02.0: 2,500 ms")
    expect(hour.locator("#turns .more")).to_have_text("The table scrolls down for more rows.")
    hour.select_option("#filter", "left-out")
    expect(hour.locator("#turns .more")).to_be_hidden()
