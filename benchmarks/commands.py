"""Time and memory of the first run's conversions, and of `replay --fast` on a short and a long call.

Run: python -m benchmarks.commands [CASE...], once the tiny profile's models are on disk.
"""

import os
import sys
import tempfile
from pathlib import Path

from backchat.models.store import Store
from benchmarks.child import in_a_process, measured

MODELS = ("smollm2-1.7b", "whisper-base.en", "en_US-kristin-medium")
REPLAY = ["replay", "--fast", "--profile", "tiny"]
CASES = {name: ["models", "fetch", name] for name in MODELS} | {
    "one-turn": [*REPLAY, "short.wav"],
    "ten-turns": [*REPLAY, *["short.wav"] * 10],
    "long-turn": [*REPLAY, "long.wav"],
}
TALK = "First the water cuts down through the rock, and then it moves sideways across the valley, and"


def write_files(folder: Path) -> None:
    import numpy as np

    from backchat.audio.files import write_wav
    from tests.speech import spoken

    write_wav(folder / "short.wav", 16_000, spoken("What is the capital of France?"))
    write_wav(folder / "long.wav", 16_000, np.resize(spoken(TALK), 20 * 16_000))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        in_a_process(write_files, folder)
        (folder / "downloads").symlink_to(Store().folder / "downloads")  # a store with nothing converted
        print(f"{'case':22}{'wall':>8}{'CPU':>9}{'peak':>9}")
        for case in sys.argv[1:] or CASES:
            environment = os.environ | ({"BACKCHAT_MODELS": name} if case in MODELS else {})
            print(f"{case:22}{measured(CASES[case], cwd=folder, env=environment)}", flush=True)


if __name__ == "__main__":
    main()
