"""What the page shows, in real browsers, against a scripted assistant."""

import re
import signal
import socket
import time
from http import HTTPStatus
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selenium.webdriver import Keys

from backchat.servers.web.lan import self_signed, tls_context
from tests.meter.damage import examples
from tests.web.support import backchat, entry, event, page_for, until
from tests.web.tab import DESKTOP, PHONE, SMALL_PHONE

pytestmark = pytest.mark.slow

EOU, START, END = event("eou"), event("start", by="timer"), event("end", cancelled=False)
STATES = ("off", "asking", "redialling", "stalled", "listening", "asleep", "muted", "thinking", "speaking")
# The least contrast of any shown text with what is behind it, in a colour scheme and a state.
LEAST_CONTRAST = """
const [isLight, state] = arguments;
const scheme = [...document.styleSheets[0].cssRules].find((rule) => rule.cssText.includes("--page: #f"));
scheme.media.mediaText = isLight ? "all" : "not all";
document.body.dataset.state = state;
const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
function luminance(colours) {
  for (const colour of colours) Object.assign(pen, { fillStyle: colour }).fillRect(0, 0, 1, 1);
  const linear = (c) => (c <= 10 ? c / 3294 : (c / 269 + 0.0521) ** 2.4);
  const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}
const ground = (each) => getComputedStyle(each).backgroundColor;
const behind = (each) => (each ? [...behind(each.parentElement), ground(each)] : []);
const hasText = (each) => [...each.childNodes].some((node) => node.data?.trim());
const shown = [...document.querySelectorAll("body *")].filter((each) => each.checkVisibility());
return shown.filter(hasText).map((each) => {
  const ratio = luminance(behind(each)) / luminance([getComputedStyle(each).color]);
  return [Math.max(ratio, 1 / ratio), each.textContent];
}).sort(([a], [b]) => a - b)[0];
"""
OFF_SCREEN = """
const controls = document.querySelectorAll(":is(header, footer) button, #dismiss, #mode, #state");
return [...controls].filter((each) => {
  if (each.closest("[hidden]")) return false;
  const { left, top, right, bottom } = each.getBoundingClientRect();
  const isCovered = !each.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight || isCovered;
}).map((each) => each.id);
"""


def exchange(heard, said, *more, **end):
    return EOU, event("heard", s=heard), START, event("txt", s=said), *more, event("end", **end)


def schedule(*items):
    return event("schedule", items=items)


def a_busy_page(tab, link, scripted):
    scripted.ready["room"] = {"name": "w" * 40, "household": True}
    tab.start(link)
    scripted.send(
        *exchange("Tell me a story.", "Once upon a time,", cancelled=True, forgotten=True),
        *exchange("Lights off.", "I could not.", event("tool", name="home.turn_off", args={}, ok=False)),
        *exchange("w" * 200, "Five minutes.", event("tool", name="timer.start", s="w" * 199, ok=True)),
        event("lists", items=[{"name": "shopping", "items": ["w" * 99] * 30}]),
        schedule(*(entry("timer", "w" * 10 * n, 99, paused=n == 1, ringing=n == 2) for n in range(6))),
    )
    tab.shows("#schedule li", *[""] * 6)


def test_what_the_assistant_has_forgotten_is_marked(tab, link, scripted):
    tab.start(link)
    scripted.send(*exchange("One", "A"), *exchange("Two", "B", cancelled=True, forgotten=True))
    tab.shows(".forgotten :is(.heard, .cut)", "Two", "stopped, and forgotten")
    for _ in range(2):  # a call in which nothing is said adds no line
        tab.click("#hang-up")
        tab.click("#talk")
        tab.shows("#state", "Listening")
    scripted.send(*exchange("Three", "C"))
    tab.shows(".heard, .divider", "One", "Two", "Call ended. The assistant has forgotten", "Three")
    tab.shows(".forgotten .heard", "One", "Two")
    scripted.send(*exchange("Start over", "D", event("tool", name="control.start_over", args={}, ok=True)))
    tab.shows(".divider", "Call ended.", "Started over.")
    scripted.send(*exchange("Four", "E"), *exchange("Five", "F"), event("remembered", turns=1))
    tab.shows("article:not(.forgotten) .heard", "Five")
    scripted.send(event("remembered", turns=0))  # as after --llm-forget
    tab.shows(".divider", "Call ended.", "Started over.", "The assistant has forgotten")
    tab.shows("article:not(.forgotten)")


def test_a_failure_and_a_reply_that_was_stopped_before_it_acted_are_told_apart(tab, link, scripted):
    tab.start(link)
    scripted.send(*exchange("Why?", "Sorry.", forgotten=True, failed=True))
    scripted.send(*exchange("Cancel it.", "Cancelled.", cancelled=True, forgotten=True, undone=True))
    tab.shows(".cut", "the assistant failed", "stopped in time: nothing was done")
    assert tab.find(".undone .said").value_of_css_property("text-decoration-line") == "line-through"


def test_what_was_done_is_shown_in_words(tab, link, scripted):
    tab.start(link)
    tools = [
        event("tool", name="timer.start", args={"seconds": 300}, s="Timer set for 5 minutes.", ok=True),
        event("tool", name="home.turn_on", args={"area": "hall"}, s="", ok=False),
        event("tool", name="mail.send", args={}, s='{"queued": true}', ok=False, unknown=True),
    ]
    scripted.send(*exchange("Do things", "Well.", *tools))
    tab.shows(".actions li", "Timer set for 5 minutes done", "home turn on failed", "mail send outcome un")
    scripted.send(*exchange("Again", "Timer set for 5 minutes.", tools[0]))
    tab.shows("article:last-child .actions li", "done")


def test_what_is_set_is_shown_can_be_cancelled_and_outlasts_a_reload(tab, link, scripted):
    tab.start(link)
    alarm = entry("alarm", "", 3600, repeats="on weekdays")
    timers = entry("timer", "60 minute", 3600.5), entry("timer", "2nd 60 minute", 9, paused=True)
    scripted.send(schedule(*timers, alarm, entry("reminder", "call mum", 7200)))
    shown = "60 minute timer 59:", "2nd 60 minute timer 0:09 paused", "Alarm ", "Reminder: call mum "
    tab.shows("#schedule li", *shown)
    due = time.localtime(alarm["due_at"])
    assert re.fullmatch(rf"Alarm on weekdays \d+:{due.tm_min:02}.*\s*", tab.texts("#schedule li")[2])
    tab.click("#schedule li:nth-child(3) button")
    until(lambda: scripted.asked == [{"t": "remove", "id": alarm["id"]}])
    key = scripted.query["key"]
    tab.open(link)
    tab.shows("#unheard, #schedule li", "Nothing rings here until you press Start", *shown)
    assert not tab.find("#schedule button").is_enabled()
    tab.click("#talk")
    tab.shows("#state, #unheard", "Listening")
    assert scripted.query["key"] == key


def test_lists_are_shown_and_one_that_was_opened_stays_open(tab, link, scripted):
    tab.start(link)
    scripted.send(event("lists", items=[{"name": "shopping", "items": ["milk"]}]))
    tab.shows("#lists :is(summary, li)", "Shopping list 1")
    tab.click("#lists summary")
    scripted.send(event("lists", items=[{"name": "shopping", "items": ["milk", "eggs"]}]))
    tab.shows("#lists :is(summary, li)", "Shopping list 2", "milk", "eggs")


def test_a_ring_is_one_bubble_and_every_control_that_stops_it_ends_it(tab, link, scripted):
    tab.start(link)
    ringing = entry("timer", "pasta", 0, ringing=True)
    ring = event("ring", ids=[ringing["id"]]), START, event("txt", s="Your pasta timer is done.")
    scripted.send(schedule(ringing), *ring, END, *ring, END, *ring)
    tab.shows(".heard, .said, .rings", "Your pasta timer is done.", "rang 3 times")
    assert "Say “stop”" in tab.texts("#ring")[0]
    tab.click("#stop")
    until(lambda: scripted.verbs == ["dismiss", "cancel"])
    scripted.send(event("end", cancelled=True, forgotten=True))
    tab.shows("#state", "Listening")
    tab.press(Keys.ESCAPE)  # between two repeats
    tab.click("#dismiss")
    until(lambda: scripted.verbs[2:] == ["dismiss", "dismiss"])
    scripted.send(schedule())
    tab.shows("#ring, #schedule li")


def test_the_room_is_named_and_a_refusal_is_shown(tab, link, scripted):
    scripted.ready["room"] = {"name": "", "household": True}
    tab.start(link)
    tab.click("#room")
    tab.press("My room", Keys.ENTER)  # "M" does not mute
    until(lambda: scripted.asked == [{"t": "name", "s": "My room"}])
    scripted.send(event("refused", verb="name", s="There is already a room of that name."))
    tab.shows("#naming p", "There is already")
    scripted.send(event("room", name="Study", household=True))
    tab.shows("#room, #state, #naming", "Study", "Listening")


def test_a_page_with_something_set_redials_unless_its_room_was_opened_elsewhere(tab, link, scripted):
    tab.start(link)
    scripted.send(schedule(entry("alarm", "", 3600)))
    tab.shows("#schedule li", "Alarm")
    lost = scripted.connection
    lost.socket.shutdown(socket.SHUT_RDWR)
    tab.shows("#state, #problem", "Reconnecting", "The connection was lost. Trying again.")
    tab.shows("#state, #problem", "Listening")
    until(lambda: scripted.connection is not lost and scripted.frames)
    scripted.connection.close(4001)
    tab.shows("#state, #problem", "Not connected", "This room was opened somewhere else")


def test_on_a_small_phone_the_conversation_has_most_of_the_screen(tab, link, scripted):
    tab.start(link, size=SMALL_PHONE)
    scripted.send(schedule(entry("timer", "pasta", 300)))
    tab.shows("#schedule li, #scope", "Pasta timer")
    assert tab.find("main").size["height"] > SMALL_PHONE[1] / 2
    tab.click("#show-levels")
    tab.open(link, size=SMALL_PHONE)
    assert tab.find("#scope").is_displayed()


def test_the_wake_phrase_is_named_while_it_is_needed(tab, link, scripted):
    scripted.ready["wake"] = "hey gemma"
    tab.start(link, badge="Say “hey gemma”")
    tab.shows("#welcome p", "Begin with “hey gemma”")
    scripted.send(event("wake"))
    tab.shows("#state", "Listening")
    scripted.send(event("sleep"))
    tab.shows("#state", "Say “hey gemma”")
    tab.click("#push-to-talk")
    tab.shows("#state", "Hold and say “hey gemma”")


def test_a_double_click_on_start_does_not_mute(tab, link):
    tab.open(link)
    tab.act().double_click(tab.find("#talk")).perform()
    tab.shows("#state", "Listening")


def test_the_controls_stay_on_the_screen_at_any_size(tab, link, scripted):
    a_busy_page(tab, link, scripted)
    for size in (PHONE, SMALL_PHONE, DESKTOP, (568, 270), (667, 331), (844, 390), (360, 400)):
        tab.resize(*size)
        assert tab.run(OFF_SCREEN) == [], size
        widths = (
            "return [document.documentElement, turns.parentElement].map((e) => e.scrollWidth - e.clientWidth)"
        )
        assert tab.run(widths) == [0, 0], size
        assert tab.find("main").size["height"] > 60, size


def test_all_text_has_enough_contrast(tab, link, scripted):
    a_busy_page(tab, link, scripted)
    tab.resize(*DESKTOP)
    for is_light in (True, False):
        for state in STATES:
            ratio, text = tab.run(LEAST_CONTRAST, is_light, state)
            assert ratio >= 4.5, (is_light, state, text)


def test_each_ending_says_what_happened_and_start_tries_again(tab, link, scripted):
    endings = {
        "The assistant is busy. Every conversation is in use.": (1013, "every conversation is in use"),
        "The assistant hung up. Silent for 900 s.": (1000, "silent for 900 s"),
        "The assistant has shut down.": (1001, ""),
        "The connection was lost.": None,
    }
    tab.start(link)
    for message, close in endings.items():
        if close:
            scripted.connection.close(*close)
        else:
            scripted.connection.socket.shutdown(socket.SHUT_RDWR)
        tab.shows("#problem", message)
        tab.press(Keys.ENTER)
        tab.shows("#state, #problem", "Listening")


def test_a_frozen_server_is_noticed_and_forgiven_if_it_thaws(tab, scripted, tmp_path):
    with backchat(tmp_path / "log", "web", "--web-port", 0, "--url", scripted.url) as web:
        tab.start(web.printed(r"open  (\S+)\n"))
        web.process.send_signal(signal.SIGSTOP)
        tab.shows("#state, #problem", "Not responding", "The assistant is not responding")
        web.process.send_signal(signal.SIGCONT)
        tab.shows("#state, #problem", "Listening")
        web.process.send_signal(signal.SIGSTOP)
        tab.click("#hang-up")
        tab.run("const usual = setInterval; window.setInterval = (tick) => usual(tick, 50)")
        tab.click("#talk")
        tab.shows("#state, #problem", "Not connected", "The assistant stopped responding")


def test_a_page_whose_server_has_gone_or_changed_its_token_says_so(tab, scripted):
    with page_for(scripted.url, "old") as server:
        tab.open(link := server.link("127.0.0.1"))
    tab.click("#talk")
    tab.shows("#problem", "The assistant cannot be reached")
    with page_for(scripted.url, "new", port=urlsplit(link).port):
        tab.press(Keys.ENTER)
        tab.shows("#problem", "This link has expired")
        tab.open(link)
        assert "The current link is shown where backchat" in tab.texts("main")[0]


def test_a_page_that_loads_while_its_socket_is_refused_offers_the_certificate(
    tab, scripted, tmp_path, monkeypatch
):
    def as_on_ios(_, connection, request):
        return connection.respond(HTTPStatus.FORBIDDEN, "") if "Upgrade" in request.headers else None

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr("backchat.servers.access.Access.refusal", as_on_ios)
    signed = self_signed("127.0.0.1")
    with page_for(scripted.url, tls=tls_context(signed.server), authority=signed.authority) as server:
        tab.open(link := server.link("127.0.0.1"))
        tab.click("#talk")
        tab.shows("#problem", "The page loads, but the call cannot connect. This browser may not trust")
        assert tab.find("#problem a").is_displayed()
        assert tab.find("#problem a").get_property("href") == link + "backchat.crt"


def test_no_event_breaks_the_call_or_becomes_markup(tab, link, scripted):
    markup = "<img id=markup src=x>"
    words = st.text("<>&/b\"' é\0", max_size=12) | st.just(markup)
    kinds = st.sampled_from(["timer", "alarm", "reminder", "errand"])
    entries = st.builds(entry, kinds, words, st.floats(-9, 1e9), ringing=st.booleans(), repeats=words)
    lists = st.fixed_dictionaries({"name": words, "items": st.lists(words, max_size=2)})

    def kind(name, /, **fields):
        return st.builds(event, st.just(name), **fields)

    events = st.one_of(
        st.sampled_from([EOU, START, event("wake"), event("sleep"), event("constructor")]),
        kind("end", cancelled=st.booleans(), withdrawn=st.booleans(), forgotten=st.booleans()),
        kind("heard", s=words),
        kind("txt", s=words),
        kind("tool", name=words, s=words, ok=st.booleans()),
        kind("schedule", items=st.lists(entries, max_size=2)),
        kind("lists", items=st.lists(lists, max_size=2)),
        kind("ring", ids=st.lists(words, max_size=1)),
        kind("remembered", turns=st.integers(0, 3)),
        kind("phonemes", items=st.lists(st.tuples(words, st.integers(0, 99)), max_size=3)),
        st.binary(max_size=7),
    )

    @examples(40)
    @given(st.lists(events, max_size=6))
    def send(items):
        scripted.send(*items)

    tab.start(link)
    send()
    last = f"{markup} at last"
    scripted.send(END, *exchange(last, last, event("tool", name="a", s=f"A {last}", ok=True)))
    scripted.send(schedule(entry("reminder", last, 1, ringing=True)), event("room", name=last))
    scripted.send(event("lists", items=[{"name": last, "items": [last]}]))
    shown = ".heard, .said, .deed, #schedule .name, #ring strong, #room, #lists .name"
    until(lambda: sum(last in text.lower() for text in tab.texts(shown)) == 7)
    assert not tab.run("return document.getElementById('markup')")
    fetched = tab.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(url.startswith(link.partition("?")[0]) for url in fetched)
