import os
import signal

import pytest

from backchat.assistant import Engines
from backchat.settings import Settings

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def no_user_settings(tmp_path_factory):
    """Whoever runs the tests may have settings and timers of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        for name in [name for name in os.environ if name.startswith("BACKCHAT_")]:
            if name != "BACKCHAT_MODELS":
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def engines():
    """The tiny profile's real models. They hold one conversation at a time."""
    with Engines(Settings(profile="tiny")) as loaded:
        loaded.voices.default.voice.config.noise_scale = loaded.voices.default.voice.config.noise_w_scale = (
            0.0  # the same on every run
        )
        yield loaded
