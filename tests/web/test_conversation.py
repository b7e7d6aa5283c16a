"""`backchat web` as a user runs it: real models at one end, a browser and a voice at the other."""

import pytest
from selenium.webdriver import Keys

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from tests.speech import spoken
from tests.web.support import PATIENCE_S, backchat, until

pytestmark = pytest.mark.slow

# Every reply opens with this, so that there is time to cut in.
PREAMBLE = "Well now that is a very good question and I am going to take my time and think it over with care"


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    flags = ["--profile", "tiny", "--web-port", 0, "--phonemes", "--tts-filler", PREAMBLE]
    with backchat(tmp_path_factory.mktemp("web") / "log", "web", *flags) as program:
        program.link = program.printed(r"open  (http://127\.0\.0\.1:\d+/)\n")
        yield program
        program.process.terminate()
        assert program.process.wait(PATIENCE_S) == 0


@pytest.fixture
def say(room, tmp_path):
    def play(*items):
        write_wav(tmp_path / "voice.wav", HEARING_RATE, spoken(0.5, *items, 0.2))
        room.play(tmp_path / "voice.wav").wait()

    return play


def test_a_request_is_answered_aloud_cut_by_speech_and_kept_out_of_the_log(tab, web, say):
    tab.start(web.link)
    say("Tell me about Spain.")
    until(lambda: tab.texts(".gap") and tab.texts("#phonemes .now"))
    say(1.5, "Tell me about Italy instead.")  # any sooner, it would be more of the same request
    until(lambda: "Italy" in tab.texts(".heard")[-1])
    assert "Spain" in tab.texts(".heard")[0]
    assert tab.texts(".cut")[:1] == ["interrupted"]
    tab.shows("#state", "Speaking")
    tab.click("#stop")
    until(lambda: any("Italy" in text for text in tab.texts(".forgotten .heard")))
    assert "Spain" not in web.log.read_text()


def test_push_to_talk_holds_a_request_through_a_pause_and_its_timer_is_shown(tab, web, say):
    tab.start(web.link)
    tab.click("#push-to-talk")
    tab.act().key_down(Keys.SPACE).perform()
    say("Set a timer for ten minutes.", 1.5, "And thirty seconds.", 1)
    assert tab.texts("article") == []
    tab.act().key_up(Keys.SPACE).perform()
    tab.shows("#schedule li", "10 minute 30 second timer")
    assert tab.texts(".outcome") == ["done"]
    assert len(tab.texts(".heard")) == 1
