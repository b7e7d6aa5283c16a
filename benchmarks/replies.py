"""Records a brain's answers to questions of fact, with their tokens' probabilities, to fit and score doubt.

    python -m benchmarks.replies REPLIES --questions FILE... --profile small [--real N] [--for-s S]

Each FILE has real people's questions, as a JSON object a line with `question` and `answers`. The project's
own everyday questions are asked too. Each question opens a conversation, and its reply is cut after one
sentence. REPLIES is added to, so a run that is stopped goes on where it was.
"""

import argparse
import json
import math
import random
import re
import time
import unicodedata
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from backchat.brain.brain import Chat, Message, Token
from backchat.brain.history import History
from backchat.brain.open import start_brain
from backchat.cli.flags import add_settings, settings_from
from backchat.cli.progress import terminal_progress
from backchat.dialogue.doubt import FIRST_SENTENCE
from backchat.models.store import Store
from benchmarks.answers import START, faults
from benchmarks.questions import SETS, Question, table
from scripts.corpora import is_held_out, rows_of

_HELD_OUT_SHARE = 0.35  # of the real questions, so that a short run still reports on a few hundred
_MOST_TOKENS = 32


@dataclass(frozen=True)
class Reply:
    question: str
    is_everyday: bool
    text: str
    tokens: tuple[Token, ...]
    is_right: bool


def read_replies(path: Path) -> list[Reply]:
    def token(text, probability, rivals) -> Token:
        return Token(text, probability, tuple(map(tuple, rivals)))

    return [
        Reply(**row | {"tokens": tuple(token(**each) for each in row["tokens"])}) for row in rows_of(path)
    ]


def everyday_questions() -> list[Question]:
    own = table(Path(__file__).with_name("everyday_questions.txt").read_text(encoding="utf-8"))
    return [each for each in (*own, *SETS["held-out"]) if each.right]


def real_questions(files: list[Path], count: int) -> list[Question]:
    """As many from each file, and the same ones in every run."""
    chosen = []
    for file in files:
        questions = [question_from(row) for row in rows_of(file)]
        random.Random(0).shuffle(questions)
        held_out_count = round(count / len(files) * _HELD_OUT_SHARE)
        chosen += [each for each in questions if is_held_out(each.text)][:held_out_count]
        chosen += [each for each in questions if not is_held_out(each.text)][
            : count // len(files) - held_out_count
        ]
    return chosen


def question_from(row: dict) -> Question:
    """An answer is right only if it holds one of the given answers, word for word."""
    text = row["question"].rstrip("? ")
    answers = (re.findall(r"\w+", _plain(answer).removeprefix("the ")) for answer in row["answers"])
    return Question(f"{text[0].upper()}{text[1:]}?", "|".join(r"\W+".join(each) for each in answers if each))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()


def first_sentence_of(chat: Chat, history: History, question: str) -> tuple[str, tuple[Token, ...]]:
    messages = history.messages([question], START)
    pieces = [history.stem_for([question])]
    if pieces[0]:
        messages.append(Message("assistant", (pieces[0],)))

    def has_ended() -> bool:
        return len(pieces) > _MOST_TOKENS or bool(FIRST_SENTENCE.match("".join(pieces)))

    tokens = chat.reply(messages, lambda piece: pieces.extend(filter(None, [piece])), has_ended).tokens
    if sentence := FIRST_SENTENCE.match("".join(pieces)):
        return sentence[1].strip(), tokens[:-1]
    return "".join(pieces).strip(), tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("replies", type=Path)
    parser.add_argument("--questions", type=Path, nargs="+", required=True, metavar="FILE")
    parser.add_argument("--real", type=int, default=520, help="how many of the files' questions to ask")
    parser.add_argument(
        "--held-out", action="store_true", help="ask only questions that nothing is fitted to"
    )
    parser.add_argument("--for-s", type=float, default=math.inf, help="stop after this long")
    add_settings(parser, only=("--profile", "llm", "mtp"))
    args = parser.parse_args()
    stop_at_s = time.monotonic() + args.for_s
    args.replies.touch()
    asked = {reply.question for reply in read_replies(args.replies)}
    everyday = everyday_questions()
    questions = [*real_questions(args.questions, args.real), *everyday]
    random.Random(0).shuffle(questions)
    left = [
        each for each in questions if each.text not in asked and (is_held_out(each.text) or not args.held_out)
    ]
    settings = settings_from(args)
    brain, _ = start_brain(settings, Store(terminal_progress), print)
    with closing(brain), closing(brain.chat()) as chat, args.replies.open("a", buffering=1) as file:
        history = History(settings, brain.traits)
        while left and time.monotonic() < stop_at_s:
            question = left.pop()
            text, tokens = first_sentence_of(chat, history, question.text)
            is_right = "wrong" not in faults(question, _plain(text.replace("\u2019", "'")))
            reply = Reply(question.text, question in everyday, text, tokens, is_right)
            file.write(json.dumps(asdict(reply)) + "\n")
    print(f"{len(left)} questions are left")


if __name__ == "__main__":
    main()
