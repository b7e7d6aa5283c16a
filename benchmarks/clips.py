"""Makes a folder of held-out clips for `benchmarks.latency`, by speaking texts or by choosing recordings.

    python -m benchmarks.clips FOLDER --everyday 24 --corpus questions.jsonl 12
    python -m benchmarks.clips FOLDER --recordings learner/*.flac

A corpus has a JSON object a line, with `question` and `answers`, or with `text`. The folder also gets the
pattern of each right answer.
"""

import argparse
import json
import shutil
from pathlib import Path

from benchmarks.questions import SETS, corpus_questions
from scripts.corpora import is_held_out
from scripts.speaking import VOICES, speak

ANSWERS_FILE = "answers.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("folder", type=Path)
    add("--everyday", type=int, default=0, metavar="N", help="questions from `benchmarks.questions`")
    add("--corpus", nargs=2, action="append", default=[], metavar=("FILE", "N"), help="its short lines")
    add("--recordings", nargs="+", type=Path, default=[], help="those whose names are held out are copied")
    add("--voices", nargs="+", default=VOICES, help="Piper voices, which take turns")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for recording in args.recordings:
        if is_held_out(recording.stem):
            shutil.copyfile(recording, args.folder / recording.name)

    questions = SETS["held-out"][: args.everyday]
    for file, count in args.corpus:
        questions += corpus_questions(Path(file), int(count))
    speak([question.text for question in questions], args.voices, args.folder)
    answers = {question.text: question.right for question in questions if question.right}
    (args.folder / ANSWERS_FILE).write_text(json.dumps(answers))


if __name__ == "__main__":
    main()
