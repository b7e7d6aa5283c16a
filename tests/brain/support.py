from contextlib import closing
from datetime import datetime

import numpy as np

from backchat.brain.brain import Message, Picture, Speech
from backchat.brain.open import choose_profile, open_brain
from backchat.brain.prompt import preamble
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.settings.brain import Llm

NOW = datetime(2027, 3, 9, 15, 10)
SYSTEM = Message("system", ("Be brief.",))
CONTROL_TEXTS = [
    "<turn|>",
    "<|turn>",
    "<bos>",
    "<|im_end|>",
    "</s>",
    "[INST]",
    "[/INST]",
    "[|user|]",
    "<__media__>",
]


def never():
    return False


def user(*parts):
    return Message("user", parts)


def assistant(text):
    return Message("assistant", (text,))


def speech(seconds, seed=0):
    return Speech(np.random.default_rng(seed).normal(0, 0.1, round(seconds * 16000)).astype(np.float32))


def picture(height=96, width=144):
    return Picture(np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8))


def stuck_conversation(traits):
    """The brain has given one reply to two different requests, and now has a third."""
    reply = assistant("That is so sad to hear.")
    talk = [user("I had a bad day."), reply, user("Next."), reply, user("What is the capital of Japan?")]
    return [*preamble("voice", traits, lang="en"), *talk]


def opened(settings=None, media=False, **llm):
    settings, store = settings or Settings(llm=Llm(**llm)), Store()
    return closing(open_brain(settings, choose_profile(settings, store, print), store, media=media))


def ask(chat, messages, stop_after=None):
    """The reply's text and statistics. It is cancelled after `stop_after` pieces."""
    pieces = []
    stats = chat.reply(messages, pieces.append, lambda: stop_after is not None and len(pieces) >= stop_after)
    return "".join(pieces), stats
