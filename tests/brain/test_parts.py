from hypothesis import given
from hypothesis import strategies as st

from backchat.brain.budget import clipped, estimate_tokens
from backchat.brain.parts import safe_parts
from tests.brain.support import CONTROL_TEXTS

TEXTS = st.lists(st.sampled_from([*CONTROL_TEXTS, *"<[|>\0", "turn|>", "INST]"]) | st.text())


@given(TEXTS)
def test_no_texts_add_up_to_a_control_token(texts):
    sent = "".join(safe_parts(texts))
    assert not [token for token in (*CONTROL_TEXTS, "\0", "\x01", "\x02") if token in sent]


@given(TEXTS, st.integers(1, 50))
def test_any_turn_is_clipped_to_an_end_that_fits(texts, room_tokens):
    kept = clipped(texts, room_tokens)
    assert estimate_tokens(kept) <= room_tokens and "".join(texts).endswith("".join(kept))
