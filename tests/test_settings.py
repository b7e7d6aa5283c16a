from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from backchat.errors import BackchatError
from backchat.hearing.wake import wake_phrases
from backchat.settings import Settings
from backchat.settings.declare import declarations
from backchat.settings.load import load
from backchat.wire.live import is_cancel

seeded = hypothesis_settings(derandomize=True, deadline=None)


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "config.toml").write_bytes(text.encode(encoding))
        return path

    return write


def test_a_flag_beats_the_environment_which_beats_the_file(config):
    file = config("profile = 'tiny'\n[vad]\nsilence = 100\nempty = 200\n[fup]\ntimeout = 3")
    loaded = load(file, {"BACKCHAT_VAD_SILENCE": "300", "BACKCHAT_VAD_EMPTY": "400"}, {"--vad-empty": "500"})
    assert (loaded.profile, loaded.fup.timeout_s, loaded.vad.silence_ms, loaded.vad.empty_ms) == (
        "tiny",
        3,
        300,
        500,
    )


def test_a_file_from_notepad_reads_as_a_clean_one(config):
    assert load(config("[kwd]\r\nphrase = 'olá'\r\n", "utf-8-sig"), {}, {}).kwd.phrase == "olá"


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("[vad]\nsilense = 1", "utf-8", "unknown key vad.silense; did you mean vad.silence"),
        ("[vad]\nsilence = 'soon'", "utf-8", "vad.silence must be a whole number"),
        ("[vad]\nsilence = 1", "utf-8", "between 50 and 5000"),
        ("[vad", "utf-8", "not valid TOML"),
        ("lang = 'en'", "utf-16", "save it as UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(config, text, encoding, message):
    with pytest.raises(BackchatError, match=message):
        load(config(text, encoding), {}, {})


def test_secrets_stay_out_of_a_settings_repr():
    assert "s3cret" not in repr(load(None, {}, {"--web-token": "s3cret", "--llm-key": "s3cret"}))


def test_a_file_of_wake_phrases_as_people_type_it(config):
    file = config("# mine\r\n Hey, Gemma! \r\n\r\n\u201ccomputer\u201d # short\r\n", "utf-8-sig")
    assert wake_phrases(load(None, {}, {"--kwd-wake": file}).kwd) == ["Hey Gemma", "computer"]


@seeded
@given(
    st.sampled_from(list(declarations(Settings))),
    st.text() | st.floats() | st.integers() | st.just("~nobody/x"),
)
def test_any_value_is_taken_as_its_type_or_refused(declared, value):
    with suppress(BackchatError):
        assert isinstance(declared.convert(value, "test"), declared.kind)


@seeded
@given(st.text() | st.from_regex(r'\{"t": ?("[a-z]{0,6}"|\[\]|[0-9]{1,5000})\}', fullmatch=True))
def test_only_the_cancel_verb_cancels(text):
    assert is_cancel(text) == (text.replace(" ", "") == '{"t":"cancel"}')
