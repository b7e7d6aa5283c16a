"""Time and memory of `backchat ask` on small and large files, with a stand-in brain that answers at once.

Run: python -m benchmarks.ask [CASE...]
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.brain.strict_runner import StrictRunner

CASES = {
    "photo": "photo.jpg",
    "speech": "speech.m4a",
    "clip": "clip.mp4",
    "hour-frames": "hour.mp4 -na",
    "hour-most-frames": "hour.mp4 -na -n 70 --llm-ctx 100000",
    "hour": "hour.mp4",
    "music": "music.mp3",
}
TALK = "Today we look at how rivers shape a valley. First the water cuts down, and then it moves sideways."


def write_files(folder: Path) -> None:
    import numpy as np
    from PIL import Image

    from tests.media.files import looped, melody, write_sound, write_video
    from tests.speech import spoken

    scene = Image.effect_mandelbrot((1280, 720), (-2, -1, 1, 1), 30).convert("RGB")
    speech = np.resize(spoken(0.3, TALK, 10), 8 * 16000)
    scene.resize((4032, 3024)).save(folder / "photo.jpg")
    write_sound(folder / "speech.m4a", speech, "aac")
    looped(write_sound(folder / "bar.mp3", melody(6), "libmp3lame"), folder / "music.mp3", 100, 6)
    pixels = np.asarray(scene)
    clip = write_video(
        folder / "clip.mp4",
        8,
        speech,
        size=scene.size,
        fps=25,
        gop=200,
        rate=48000,
        draw=lambda time_s: np.roll(pixels, round(50 * time_s), axis=1),
    )
    looped(clip, folder / "hour.mp4", 450, 8)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, StrictRunner(Path(name, "runner")) as runner:
        # In a process of its own, because a child's peak memory starts from its parent's.
        writer = multiprocessing.get_context("spawn").Process(target=write_files, args=(Path(name),))
        writer.start()
        writer.join()
        print(f"{'case':18}{'wall':>8}{'CPU':>9}{'peak':>9}{'pictures':>10}{'words':>7}")
        for case in sys.argv[1:] or CASES:
            command = [sys.executable, "-m", "backchat", "ask", "--llm-url", "unix:runner", "What is this?"]
            started = time.perf_counter()
            with subprocess.Popen(
                [*command, *CASES[case].split()], cwd=name, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            ) as tool:
                complaints = tool.stderr.read().decode()
                _, status, usage = os.wait4(tool.pid, 0)
            if status:
                sys.exit(complaints)
            wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
            peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            turn = runner.conversations[-1][0]
            texts = [content for _, content in turn if isinstance(content, str)]
            pictures, words = sum(kind == "I" for kind, _ in turn), len(" ".join(texts).split())
            print(
                f"{case:18}{wall_s:6.1f} s{cpu_s:7.1f} s{peak_mb:6.0f} MB{pictures:10}{words:7}", flush=True
            )


if __name__ == "__main__":
    main()
