"""Time and memory of `backchat ask` on small and large files, with a stand-in brain that answers at once.

Run: python -m benchmarks.ask [CASE...]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.child import in_a_process, measured
from tests.brain.strict_runner import StrictRunner

CASES = {
    "photo": "photo.jpg",
    "speech": "speech.m4a",
    "clip": "clip.mp4",
    "hour-frames": "hour.mp4 -na",
    "hour-most-frames": "hour.mp4 -na -n 70 --llm-ctx 100000",
    "hour": "hour.mp4",
    "text": "talk.mp4 --transcript",
    "subtitles": "talk.mp4 --transcript srt",
    "hour-text": "hour.mp4 --transcript",
    "music": "music.mp3",
}
TALK = "Today we look at how rivers shape a valley. First the water cuts down, and then it moves sideways."


def write_files(folder: Path) -> None:
    import numpy as np
    from PIL import Image

    from tests.ask.files import looped, melody, write_sound, write_video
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
    looped(clip, folder / "talk.mp4", 75, 8)
    looped(clip, folder / "hour.mp4", 450, 8)


def main() -> None:
    with tempfile.TemporaryDirectory() as name, StrictRunner(Path(name, "runner")) as runner:
        in_a_process(write_files, Path(name))
        print(f"{'case':18}{'wall':>8}{'CPU':>9}{'peak':>9}{'pictures':>10}{'words':>7}")
        for case in sys.argv[1:] or CASES:
            arguments = CASES[case].split()
            if "--transcript" not in arguments:
                arguments += ["--llm-url", "unix:runner", "What is this?"]
            runner.conversations.clear()
            cost = measured(["ask", *arguments], cwd=name)
            given = [span for (turn,) in runner.conversations for span in turn]
            pictures = [content for kind, content in given if kind == "I"]
            words = " ".join(content for _, content in given if isinstance(content, str)).split()
            print(f"{case:18}{cost}{len(pictures):10}{len(words):7}", flush=True)


if __name__ == "__main__":
    main()
