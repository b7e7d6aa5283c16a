"""Many conversations on a brain's few places."""

import threading
from concurrent.futures import ThreadPoolExecutor

from backchat.brain.brain import Message
from backchat.brain.places import BorrowedChat, Places


def never():
    return False


def asking(text):
    return [Message("user", (text,))]


def test_conversations_take_turns_on_the_real_brain_s_one_place(engines):
    places, first_has_begun, second_waits = Places(), threading.Event(), threading.Event()
    first, second, idle = (BorrowedChat(engines.brain, places) for _ in range(3))
    pieces = []

    def hold_the_place(_):
        first_has_begun.set()
        assert second_waits.wait(60)

    def collect(piece):
        second_waits.set()
        pieces.append(piece)

    try:
        idle.get_ready(asking(""), never)
        assert places.holders == [idle]
        with ThreadPoolExecutor() as pool:
            writing = pool.submit(first.reply, asking("Say hello."), hold_the_place, second_waits.is_set)
            assert first_has_begun.wait(60)
            second.reply(asking("Name a fruit."), collect, lambda: any(pieces))
            writing.result()
        assert any(pieces) and places.holders == [second]
        idle.get_ready(asking(""), never)
        assert places.holders == [second]
    finally:
        for chat in (first, second, idle):
            chat.close()
    assert places.holders == []
