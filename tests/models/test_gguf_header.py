from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from backchat.errors import BackchatError
from backchat.models.gguf_header import Header, read_header
from tests.tiny_gemma import WIDTH, write_tiny_gemma


def test_a_header_with_any_damage_is_read_or_refused(tmp_path):
    model = write_tiny_gemma(tmp_path).model
    assert read_header(model) == Header(
        "gemma4", WIDTH, 363, is_head=False, layers=4, token_bytes=384, host_bytes=363 * 4 * 8 // 2
    )
    whole = model.read_bytes()
    places = st.integers(0, whole.index(b"<pad>") - 1)  # the first token, before which reading stops

    @given(st.dictionaries(places, st.integers(0, 255), max_size=8), places | st.just(2000))
    def check(changes, length):
        data = bytes(changes.get(at, byte) for at, byte in enumerate(whole[:length]))
        (damaged := tmp_path / "damaged.gguf").write_bytes(data)
        with suppress(BackchatError):
            assert isinstance(read_header(damaged).architecture, str)

    check()
