"""What every echo canceller must do."""

import numpy as np
import pytest

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, rms, to_db
from backchat.hearing.open import open_cancellers
from backchat.models.store import Store
from tests.hearing.engine_support import flags, needs
from tests.speech import spoken


@pytest.fixture(scope="module", params=["webrtc", "localvqe"])
def new_canceller(request):
    if request.param == "localvqe":
        needs("pylocalvqe", "localvqe")
    return open_cancellers(flags(aec_model=request.param), Store())[1]


@pytest.fixture(scope="module")
def speech():
    audio = spoken(0.2, "What is the capital of France?", 0.3, "And how many people live there?", 0.2)
    return audio[: len(audio) // HOP_SAMPLES * HOP_SAMPLES]


def test_a_talker_comes_through_after_exactly_the_stated_delay(new_canceller, speech):
    canceller = new_canceller()
    clean = canceller.process(speech, speech * 0)
    assert clean.dtype == np.float32 and clean.shape == speech.shape
    lag = np.argmax(np.correlate(clean[:HEARING_RATE], speech[: HEARING_RATE - 1000], "valid"))
    assert abs(lag - canceller.delay_samples) <= 2  # a high-pass inside it shifts a voice's low notes
    assert abs(to_db(rms(clean)) - to_db(rms(speech))) < 6


def test_echo_is_removed_whatever_the_block_size_and_whoever_else_is_talking(new_canceller, speech):
    echo = np.roll(speech, 800) / 2
    whole, by_hop, other = new_canceller().process(echo, speech), new_canceller(), new_canceller()
    assert to_db(rms(echo[-HEARING_RATE:])) - to_db(rms(whole[-HEARING_RATE:])) > 15
    hops = []
    for mic, reference in zip(echo.reshape(-1, HOP_SAMPLES), speech.reshape(-1, HOP_SAMPLES), strict=True):
        other.process(reference, mic * 0)
        hops.append(by_hop.process(mic, reference))
    np.testing.assert_allclose(np.concatenate(hops), whole, atol=1e-5)
