"""What the page shows, in real browsers, against a scripted assistant."""

import signal
import socket
from http import HTTPStatus
from urllib.parse import urlsplit

from hypothesis import given
from hypothesis import strategies as st
from selenium.webdriver import Keys

from backchat.servers.web.lan import self_signed, tls_context
from tests.meter.damage import examples
from tests.web.support import backchat, event, page_for, until
from tests.web.tab import DESKTOP, PHONE

EOU, START, END = event("eou"), event("start"), event("end", cancelled=False)
STATES = ("off", "asking", "connecting", "stalled", "listening", "asleep", "muted", "thinking", "speaking")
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
return [...document.querySelectorAll("button, #mode, #state")].filter((each) => {
  const { left, top, right, bottom } = each.getBoundingClientRect();
  const isCovered = !each.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight || isCovered;
}).map((each) => each.id);
"""


def exchange(heard, said, *more, **end):
    return EOU, event("heard", s=heard), START, event("txt", s=said), *more, event("end", **end)


def a_busy_page(tab, link, scripted):
    tab.start(link)
    scripted.send(
        *exchange("Tell me a story.", "Once upon a time,", cancelled=True, forgotten=True),
        *exchange("Lights off.", "I could not.", event("tool", name="home.turn_off", args={}, ok=False)),
        *exchange(
            "w" * 200, "Five minutes.", event("tool", name="timer.start", args={"a": "w" * 99}, ok=True)
        ),
        event("timers", items=[{"name": "w" * 10 * n, "left_s": 99, "paused": n == 1} for n in range(6)]),
    )
    tab.shows("#timers li", *[""] * 6)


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


def test_what_was_done_is_shown_and_timers_count_down(tab, link, scripted):
    tab.start(link)
    tools = [
        event("tool", name="timer.start", args={"seconds": 300, "name": "pasta"}, ok=True),
        event("tool", name="home.turn_on", args={"area": "hall"}, ok=False),
        event("tool", name="mail.send", args={}, ok=False, unknown=True),
    ]
    timers = [
        {"name": "pasta", "left_s": 3600.5, "paused": False},
        {"name": None, "left_s": 9, "paused": True},
    ]
    scripted.send(*exchange("Do things", "Well.", *tools), event("timers", items=timers))
    tab.shows(
        ".actions li",
        "timer start 5:00, pasta done",
        "home turn on area: hall failed",
        "mail send outcome un",
    )
    tab.shows("#timers li", "pasta 59:", "Timer 0:09 paused")
    scripted.send(event("timers", items=[]), START, event("txt", s="The pasta is done."), END)
    tab.shows(
        ".heard, .said, #timers", "Do things", "Well.", "The pasta is done."
    )  # nobody asked for the ring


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
    for size in (PHONE, DESKTOP, (568, 270), (667, 331), (844, 390), (360, 400)):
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
    timers = st.fixed_dictionaries({"name": words, "left_s": st.floats(0, 1e6), "paused": st.booleans()})

    def kind(name, /, **fields):
        return st.builds(event, st.just(name), **fields)

    events = st.one_of(
        st.sampled_from([EOU, START, event("wake"), event("sleep"), event("constructor")]),
        kind("end", cancelled=st.booleans(), withdrawn=st.booleans(), forgotten=st.booleans()),
        kind("heard", s=words),
        kind("txt", s=words),
        kind("tool", name=words, args=st.dictionaries(words, words | st.lists(words)), ok=st.booleans()),
        kind("timers", items=st.lists(timers, max_size=2)),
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
    scripted.send(END, *exchange(last, last, event("tool", name="a", args={"name": last}, ok=True)))
    scripted.send(event("timers", items=[{"name": last, "left_s": 1, "paused": True}]))
    until(lambda: tab.texts(".heard, .said, .arguments, #timers .name").count(last) == 4)
    assert not tab.run("return document.getElementById('markup')")
    fetched = tab.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert all(url.startswith(link.partition("?")[0]) for url in fetched)
