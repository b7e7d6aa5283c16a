"""What follows an answer that may be wrong. Each is one clause, so it is heard whole or not at all."""

SLIGHT_DOUBTS = (
    "I'm not certain of that.",
    "I could be wrong about that.",
    "That's worth checking.",
    "I may have that wrong.",
)
STRONG_DOUBTS = (
    "But that's only a guess.",
    "I'm really not sure of that.",
    "I wouldn't rely on that.",
)
STILL_IN_DOUBT = "I'm not sure of it, so it would be best to look it up."


def without_doubt(reply: str) -> str:
    """A brain that saw these in its history would add them to its own replies, right or wrong."""
    for doubt in (*SLIGHT_DOUBTS, *STRONG_DOUBTS):
        reply = reply.removesuffix(f" {doubt}")
    return reply
