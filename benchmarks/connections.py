"""Many short connections to both sockets, left politely, abruptly and in mid-reply. Does anything grow?

Flags that this does not know go to `backchat talk`.
"""

import argparse
import itertools
import json
import socket
import sys
import time

import numpy as np
from websockets.sync.client import ClientConnection, connect

from backchat.wire import live, realtime
from benchmarks.server import talk_server

MOST_GROWTH = 1.02
QUESTION = {
    "type": "message",
    "role": "user",
    "content": [{"type": "input_text", "text": "Why is snow white?"}],
}


def leave_politely(client: ClientConnection) -> None:
    client.close()


def vanish(client: ClientConnection) -> None:
    client.socket.shutdown(socket.SHUT_RDWR)


def leave_in_mid_reply(client: ClientConnection) -> None:
    client.send(json.dumps({"type": "conversation.item.create", "item": QUESTION}))
    client.send(json.dumps({"type": "response.create"}))
    while json.loads(client.recv())["type"] != "response.output_audio.delta":
        pass
    vanish(client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--connections", type=int, default=1000)
    args, flags = parser.parse_known_args()
    quick = list(itertools.product((live.PATH, realtime.PATH), (leave_politely, vanish)))
    visits = itertools.cycle([*quick * 3, (realtime.PATH, leave_in_mid_reply)])
    with talk_server(["--profile", "tiny", *flags]) as server:

        def visit() -> float:
            """How long the first event took."""
            path, leave = next(visits)
            started = time.monotonic()
            with connect(server.url.replace(live.PATH, path), proxy=None) as client:
                client.recv()
                ready_ms = 1000 * (time.monotonic() - started)
                leave(client)
            return ready_ms

        for _ in range(50):  # pools and caches fill at first use
            visit()
        before, before_mb = server.handles_when_idle(), server.resident_mb
        ready_ms = [visit() for _ in range(args.connections)]
        after, after_mb = server.handles_when_idle(), server.resident_mb
    print(f"{args.connections} connections; first event p50 {np.median(ready_ms):.0f} ms")
    print(f"before {before} and {before_mb:.0f} MB; after {after} and {after_mb:.0f} MB")
    sys.exit(any(after[name] > before[name] for name in before) or after_mb > MOST_GROWTH * before_mb)


if __name__ == "__main__":
    main()
