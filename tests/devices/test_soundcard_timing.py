"""The sound card's clock and its account of playback, in simulated time."""

import numpy as np
import pytest

from backchat.audio.resample import Resampler
from backchat.devices.playout import Playout
from backchat.devices.soundcard.clock import DuplexAligner
from tests.devices.caller import noise

OUT_RATE, IN_RATE = 44100, 48000


def delays_ms(seconds, drift_ppm=0, speaker_gap_s=0, microphone_gap_s=0):
    """The speaker clicks twice a second and is heard 50 ms later. A gap comes after 2.2 s."""
    late = np.random.default_rng(0).exponential
    in_rate = IN_RATE * (1 + drift_ppm / 1e6)
    played, heard = np.zeros(seconds * OUT_RATE, np.float32), np.zeros(seconds * IN_RATE, np.float32)
    for click_s in np.arange(0.5, seconds - 0.9, 0.5):
        played[round(click_s * OUT_RATE)] = 1
        heard[round((click_s + 0.05 + (click_s > 2.2) * (speaker_gap_s - microphone_gap_s)) * in_rate)] = 1
    aligner, calls, blocks = DuplexAligner(IN_RATE, OUT_RATE), [], []
    for call, audio, size, rate, gap_s in (
        (aligner.handed, played, 441, OUT_RATE, speaker_gap_s),
        (aligner.captured, heard, 480, in_rate, microphone_gap_s),
    ):
        now_s = 0
        for end in range(size, len(audio), size):
            now_s = max(now_s + 1e-6, end / rate + (end / rate > 2.2) * gap_s + late(0.002))
            calls.append((now_s, call, audio[end - size : end]))
    for index, (now_s, call, audio) in enumerate(sorted(calls, key=lambda call: call[0])):
        call(now_s, audio)
        if index % 8 == 0 and (block := aligner.block()):
            blocks.append((block.mic, block.reference))
    mic, reference = (np.flatnonzero(np.diff((x > 0.1) * 1) == 1) for x in np.concatenate(blocks, axis=1))
    return (mic - reference) / 16, aligner.dropouts


def test_jitter_does_not_move_the_delay():
    delays, dropouts = delays_ms(10)
    assert dropouts == 0
    assert np.ptp(delays) < 0.1
    assert delays[0] == pytest.approx(40, abs=1)


@pytest.mark.parametrize("drift_ppm", [-500, 500])
def test_two_crystals_do_not_drift_apart(drift_ppm):
    delays, dropouts = delays_ms(30, drift_ppm)  # 15 ms, left alone
    assert dropouts == 0
    assert np.ptp(delays) < 3


@pytest.mark.parametrize("gap", [{"speaker_gap_s": 0.008}, {"speaker_gap_s": 0.3}, {"microphone_gap_s": 0.1}])
def test_after_a_dropout_the_delay_is_what_it_was(gap):
    delays, dropouts = delays_ms(5, **gap)
    assert dropouts == 1
    assert delays[-1] == pytest.approx(delays[0], abs=0.5)


def test_skipping_silence_changes_no_sample_of_the_reference():
    played = np.concatenate([np.pad(noise(0.03, OUT_RATE), (0, quiet)) for quiet in (9001, 5, 4444, 12345)])
    aligner, reference = DuplexAligner(IN_RATE, OUT_RATE), []
    for end in range(300, len(played), 300):
        aligner.handed(end / OUT_RATE - 0.01, played[end - 300 : end])
        aligner.captured(end // 300 * 330 / IN_RATE, np.zeros(330, np.float32))
        reference += [block.reference] if (block := aligner.block()) else []
    reference = np.concatenate(reference)
    assert len(reference) > 11000
    np.testing.assert_allclose(
        reference, Resampler(OUT_RATE, 16000).process(played)[: len(reference)], atol=1e-6
    )


def look(playout, *reports):
    playout.looking()
    for taken, dry in reports:
        playout.report(taken, taken, dry)


def test_a_sound_that_ends_is_no_dropout():
    playout = Playout(1000, lead_s=0.05)
    playout.give(playout.room())
    look(playout, (0, True))  # silence that was already on its way
    for taken in (10, 20, 30, 40, 50):
        look(playout, (taken, False))
    look(playout, (50, True))
    playout.give(playout.room())
    assert (playout.dropouts, playout.unplayed()) == (0, 50)


def test_a_late_caller_is_counted_and_then_asked_for_more_up_to_a_limit():
    playout, rooms = Playout(1000, lead_s=0.05), []
    for _ in range(7):
        rooms.append(playout.room())
        playout.give(rooms[-1])
        look(playout, (sum(rooms), False), (sum(rooms), True))
    assert playout.dropouts == 6
    assert rooms == pytest.approx([50, 50, 70, 90, 110, 130, 130], abs=1)
