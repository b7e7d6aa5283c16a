"""`backchat room` on a private PulseAudio server with an echo, against the tiny profile.

python -m benchmarks.room_client [cost | barge_in | drops | browser]
python -m benchmarks.room_client remarks FOLDER    # of recordings, with a manifest.jsonl
"""

import json
import os
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import psutil
from selenium.webdriver import Keys

from backchat.audio.files import read_mono, write_wav
from backchat.audio.samples import HEARING_RATE, window_rms
from backchat.room_client.remarks import RemarkDetector
from backchat.servers.web.lan import self_signed, tls_context
from backchat.wire.live import RATE
from backchat.wire.room_client import fingerprint
from scripts.corpora import is_held_out, rows_of
from tests.devices.caller import noise
from tests.pulse import PulseServer, wait_until
from tests.room_client.support import Network, room_client, say
from tests.speech import spoken
from tests.web.support import backchat, page_for
from tests.web.tab import open_tab

DELAY_S, JITTER_S = 0.04, 0.04  # each way: 40 ms, and up to 40 more
LONG_REQUEST = "Hey Gemma, how do you spell international?"
OTHER_TALK = "We could take the early train and have lunch by the river."
WINDOW = HEARING_RATE // 100
AUDIBLE = 0.003
BARGE_INS, DROPS = 6, 20


class House:
    def __init__(self, pulse, client, network, speaker):
        self.pulse, self.client, self.network, self.speaker = pulse, client, network, speaker

    def is_sounding(self, within_s):
        return np.abs(self.speaker.audio[-round(within_s * HEARING_RATE) :]).max() > AUDIBLE

    def wait_for_quiet(self, quiet_s):
        wait_until(lambda: time.sleep(0.05) or not self.is_sounding(quiet_s))

    def joins(self):
        return self.client.log.read_text().count("joined")

    def timers_min(self):
        """As the server has stored them."""
        stored = [json.loads(path.read_text()) for path in (self.pulse.folder / "server").rglob("*.json")]
        return [round(timer["seconds"] / 60) for each in stored for timer in each.get("timers", ())]


@contextmanager
def house(delay_s=0.0, jitter_s=0.0):
    """Over TLS with Backchat's own certificate, and with a microphone that hisses as a real one does."""
    with PulseServer() as pulse:
        pulse.add_room(echo_db=-6)
        os.environ["XDG_STATE_HOME"] = str(pulse.folder / "server")
        signed = self_signed("127.0.0.1")
        pin = fingerprint(signed.authority.read_bytes())
        flags = ["--dev-remote", "--profile", "tiny", "--web-port", 0]
        write_wav(hiss := pulse.folder / "hiss.wav", HEARING_RATE, noise(240, HEARING_RATE) / 200)
        tls = {"tls": tls_context(signed.server), "authority": signed.authority}
        with (
            backchat(pulse.folder / "server.log", "talk", *flags) as server,
            page_for(server.printed(r"web  (ws://\S+)\n"), "token", **tls) as page,
            Network(page.link("127.0.0.1"), delay_s, jitter_s) as network,
            room_client(pulse, pulse.folder, f"{network.url}&ca={pin}") as client,
            pulse.record() as speaker,
        ):
            pulse.play(hiss)
            client.printed("(joined)")
            time.sleep(4)  # its first sound, and its clips
            yield House(pulse, client, network, speaker)


def cost():
    with house() as home:
        main = psutil.Process(home.client.process.pid)
        processes = [main, *main.children()]

        def measure(name, meanwhile):
            for process in processes:
                process.cpu_percent()
            meanwhile()
            ours, driver = (process.cpu_percent() for process in processes)
            resident_mb = sum(process.memory_info().rss for process in processes) / 1e6
            own_mb = sum(process.memory_full_info().uss for process in processes) / 1e6
            cpu = f"{ours + driver:.1f}% of a core ({driver:.1f} in the sound driver)"
            print(
                f"{name:<20}{cpu}, {resident_mb:.0f} MB resident in both processes ({own_mb:.0f} unshared)",
                flush=True,
            )

        def talk():
            for _ in range(3):
                say(home.pulse, LONG_REQUEST, 1.5).wait()
                home.wait_for_quiet(1)

        time.sleep(2)
        measure("waiting", lambda: time.sleep(20))
        measure("waiting amid talk", lambda: say(home.pulse, *[OTHER_TALK, 0.5] * 5).wait())
        measure("in conversation", talk)
        home.network.is_silent = True
        time.sleep(6)
        measure("server away", lambda: time.sleep(15))


def barge_in():
    """A request over a long reply. It works if the reply stops under it and its timer is set."""
    with house(DELAY_S, JITTER_S) as home, home.pulse.record("microphone_air.monitor") as air:
        stops_ms = []
        for minutes in range(11, 11 + BARGE_INS):
            request = spoken(f"Set a timer for {minutes} minutes.")
            say(home.pulse, LONG_REQUEST, 1.5 + minutes % 3 / 4).wait()
            was_replying = home.is_sounding(0.5)
            air_from, speaker_from = len(air.audio), len(home.speaker.audio)
            say(home.pulse, request, 1).wait()
            heard = air.audio[air_from:]
            likeness = np.fft.irfft(np.fft.rfft(heard) * np.fft.rfft(request, len(heard)).conj())
            under_request = home.speaker.audio[speaker_from + likeness.argmax() :][: len(request)]
            sounding = np.flatnonzero(window_rms(under_request, WINDOW) > AUDIBLE)
            home.wait_for_quiet(1.5)
            stop_ms = 10 * int(sounding[-1] + 1) if len(sounding) else 0
            is_set = minutes in home.timers_min()
            print(f"replying: {was_replying}; silent after {stop_ms} ms; timer set: {is_set}", flush=True)
            if was_replying and is_set and stop_ms < 1000:
                stops_ms.append(stop_ms)
        median_ms = np.median(stops_ms or [np.nan])
        print(
            f"barge-in worked {len(stops_ms)} of {BARGE_INS} times; silent after {median_ms:.0f} ms (median)"
        )


def drops():
    """Each request has a timer of its own, and the link breaks between its last words and its reply's end."""
    with house(DELAY_S, JITTER_S) as home:
        back_s, asked = [], range(21, 21 + DROPS)
        for minutes, drop_at_s in zip(asked, np.linspace(-0.6, 2.4, DROPS), strict=True):
            request = spoken(f"Hey Gemma, set a timer for {minutes} minutes.")
            joins, speech = home.joins(), say(home.pulse, request)
            time.sleep(0.3 + len(request) / HEARING_RATE + drop_at_s)
            home.network.drop()
            dropped_at = time.monotonic()
            wait_until(lambda joins=joins: home.joins() > joins, "the client to join again")
            back_s.append(time.monotonic() - dropped_at)
            speech.wait()
            home.wait_for_quiet(0.5)
        say(home.pulse, "Hey Gemma, set a timer for 50 minutes.", 2.5).wait()
        counts = Counter(home.timers_min())
        print("timers from each request, the earliest drop first:", *(counts[minutes] for minutes in asked))
        print(f"done twice: {sum(count > 1 for count in counts.values())}")
        print(f"not asked for: {sorted(counts.keys() - {*asked, 50})}; works afterwards: {counts[50] == 1}")
        print(f"joined again {len(back_s)} times, in {np.median(back_s):.1f} s (at worst {max(back_s):.1f})")


def browser():
    """Not the client, but the page: an alarm falls due during each way of losing the call."""
    with PulseServer() as pulse, ExitStack() as servers:
        pulse.add_room()
        os.environ["XDG_STATE_HOME"] = str(pulse.folder)

        def serve(port):
            flags = ["--profile", "tiny", "--web-port", port]
            web = servers.enter_context(backchat(pulse.folder / "server.log", "web", *flags))
            return web.printed(r"open  (\S+)\n")

        def restart(an_hour_later=False):
            servers.close()
            for path in pulse.folder.glob("backchat/rooms/*.json") if an_hour_later else ():
                stored = json.loads(path.read_text())
                for alarm in stored["alarms"]:
                    alarm["at"] -= 3600
                path.write_text(json.dumps(stored))
            serve(urlsplit(link).port)

        def unasked_words():
            return tab.texts("article:last-child:has(.heard[hidden]) .said")

        link = serve(0)
        with open_tab("chromium", pulse.env) as tab, open_tab("chromium", pulse.env) as other:
            ways = {
                "a reload": lambda: tab.open(link),
                "a hang-up": lambda: tab.click("#hang-up"),
                "another caller": lambda: (other.start(link), other.click("#talk")),  # and mutes
                "kill -9": restart,
                "kill -9, with the alarm's time moved an hour back": lambda: restart(an_hour_later=True),
            }
            tab.start(link)
            for name, disrupt in ways.items():
                say(pulse, "Set an alarm in eight seconds.")
                tab.shows("#schedule li", "Alarm")
                disrupt()
                time.sleep(9)
                if tab.texts("#state") == ["Not connected"]:
                    tab.click("#talk")
                wait_until(lambda: unasked_words() and tab.texts("#state") == ["Listening"])
                print(
                    f"{name}: {unasked_words()}; in the other browser: {other.texts('.said, aside li')}",
                    flush=True,
                )
                tab.press(Keys.ESCAPE)
                tab.shows("#schedule li")


def remarks(folder):
    """Which of the held-out recordings the client would answer while the server is away."""
    noticed, counts = Counter(), Counter()
    for row in rows_of(Path(folder) / "manifest.jsonl"):
        if row["kind"] in ("request", "command", "wake", "word", "noise") and is_held_out(row["file"]):
            audio = spoken(1, *read_mono(Path(folder) / row["file"], RATE), 2, rate=RATE)
            noticed[row["kind"]] += RemarkDetector().hear(
                audio + noise(len(audio) / RATE + 1, RATE)[: len(audio)] / 100
            )
            counts[row["kind"]] += 1
    print(", ".join(f"{kind} {noticed[kind]} of {count}" for kind, count in counts.items()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cost, barge_in, drops, browser, remarks)}
    if len(sys.argv) > 1:
        parts[sys.argv[1]](*sys.argv[2:])
    else:
        for part in (cost, barge_in, drops):
            part()
