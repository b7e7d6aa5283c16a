"""The brain's share of start-up and of the gap before a reply.

    python -m benchmarks.brain --profile tiny

Each question is prefilled but for its last word, as it is while someone talks, and then asked.
"""

import argparse
import statistics
import time
from contextlib import closing

from backchat.brain.brain import Chat, Message
from backchat.brain.history import History
from backchat.brain.open import choose_profile, open_brain
from backchat.cli.flags import add_settings, settings_from
from backchat.cli.progress import terminal_progress
from backchat.models.store import Store
from benchmarks.answers import START
from benchmarks.questions import SETS


def timed_reply(chat: Chat, messages: list[Message]) -> tuple[str, list[float]]:
    """The reply, and when each piece of it came, in milliseconds."""
    pieces, moments_ms, asked = [], [], time.perf_counter()

    def on_text(piece: str) -> None:
        moments_ms.append((time.perf_counter() - asked) * 1000)
        pieces.append(piece)

    chat.reply(messages, on_text, lambda: False)
    return "".join(pieces), moments_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_settings(parser, only=("--profile", "llm", "sys", "mtp"))
    settings, store = settings_from(parser.parse_args()), Store(terminal_progress)
    profile = choose_profile(settings, store, print)
    started = time.perf_counter()
    with closing(open_brain(settings, profile, store)) as brain, closing(brain.chat()) as chat:
        loaded, history = time.perf_counter(), History(settings, brain.traits)
        chat.prefill(history.messages((), START), lambda: False)
        print(brain.traits.name)
        print(f"load {loaded - started:.2f} s, system prompt {time.perf_counter() - loaded:.2f} s")
        replies = []
        for question in (known.text for known in SETS["tuning"] if known.right):
            history.tidy(START)
            chat.prefill(history.messages([question.rpartition(" ")[0]], START), lambda: False)
            answer, moments_ms = timed_reply(chat, history.messages([question], START))
            history.record([question], answer, truncated=False)
            replies.append(moments_ms)
    for count in (1, 4):
        waits_ms = [moments_ms[count - 1] for moments_ms in replies if len(moments_ms) >= count]
        print(f"to token {count}: median {statistics.median(waits_ms):.0f} ms, least {min(waits_ms):.0f}")


if __name__ == "__main__":
    main()
