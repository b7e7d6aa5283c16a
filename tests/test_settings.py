from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backchat.errors import BackchatError
from backchat.hearing.wake import wake_phrases
from backchat.settings import Settings
from backchat.settings.acting import McpServer
from backchat.settings.declare import declarations
from backchat.settings.hearing import Kwd
from backchat.settings.load import load
from backchat.settings.voice import Tts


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


@pytest.mark.parametrize("key", ["turn-model", "turn_model"])
def test_a_file_that_names_the_removed_turn_model_opens_with_its_other_settings(config, key):
    loaded = load(config(f"[vad]\n{key} = 'turn.onnx'\nsilence = 400"), {}, {})
    assert loaded.vad.silence_ms == 400


def test_a_file_from_notepad_or_a_web_page_reads_as_a_clean_one(config):
    loaded = load(config("profile =\xa0'E2B'\r\n[kwd]\r\nphrase = 'ola\u0301'\r\n", "utf-8-sig"), {}, {})
    assert (loaded.profile, loaded.kwd.phrase) == ("e2b", "olá")


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("[vad]\nsilense = 1", "utf-8", "unknown key 'vad.silense'; did you mean vad.silence"),
        ("[vad]\nsilence = 'soon'", "utf-8", "vad.silence must be a whole number"),
        ("[vad]\nsilence = 1", "utf-8", "between 50 and 5000"),
        ("lang = 'fr.'", "utf-8", "a language's code, such as en or fr"),
        ("[vad", "utf-8", "not valid TOML"),
        ("lang = 'en'", "utf-16", "save it as UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause(config, text, encoding, message):
    with pytest.raises(BackchatError, match=message):
        load(config(text, encoding), {}, {})


def test_a_language_may_be_written_in_capitals():
    assert load(None, {}, {"--lang": "FR"}).lang == "fr"


def test_secrets_stay_out_of_a_settings_repr():
    assert "s3cret" not in repr(load(None, {}, {"--web-token": "s3cret", "--llm-key": "s3cret"}))


def test_a_file_of_wake_phrases_as_people_type_it(config):
    file = config("# mine\r\n Hey, Gemma! \r\n\r\n\u201ccomputer\u201d # short\r\n", "utf-8-sig")
    assert wake_phrases(load(None, {}, {"--kwd-wake": file}).kwd) == ["Hey Gemma", "computer"]


def test_an_empty_variable_is_unset_and_an_empty_path_is_refused():
    empty = dict.fromkeys(
        ("BACKCHAT_CAP_DIR", "BACKCHAT_PROFILE", "BACKCHAT_WEB_PORT", "BACKCHAT_TTS_FILLER"), ""
    )
    empty |= dict.fromkeys(("BACKCHAT_WEB_HOST", "BACKCHAT_ASR_MODEL", "BACKCHAT_LANG"), "")
    assert load(None, empty, {}) == Settings(tts=Tts(filler=""))
    with pytest.raises(BackchatError, match="--cap-dir must be a path"):
        load(None, {}, {"--cap-dir": ""})


@given(st.text() | st.floats() | st.integers() | st.sampled_from(["~nobody/x", "~\0", "9" * 400]))
def test_any_value_is_taken_as_its_type_or_refused(value):
    for declared in declarations(Settings):
        with suppress(BackchatError):
            assert isinstance(declared.convert(value, "test"), declared.kind)


def test_any_file_gives_settings_and_phrases_or_one_line(config):
    lines = ["[vad]", "[[vad]]", "[vad.x]", "silence = 400", "vad = 1", "lang = 1979-05-27", '"a\\nb" = 1']
    lines += ["[mcp.a]", "[[mcp]]", "mcp.b = 1", "url = 'u'", "command = 'c'", "args = [1]"]
    lines += ['args = ["~\\u0000"]', "sys.prompt = '%s'" % ("x" * 300), "llm.url = 'unix:~nobody'"]
    lines += ["lang = " + "[" * 2000, "verbosity = " + "9" * 5000, 'llm.temp = "9\\n"', "# hey"]

    @given(st.lists(st.sampled_from(lines) | st.text(max_size=9), max_size=3).map("\n".join))
    def check(text):
        file = config(text)
        with suppress(BackchatError):
            assert all(wake_phrases(Kwd(wake=file)))
        try:
            assert load(file, {}, {}).vad.silence_ms in (400, Settings().vad.silence_ms)
        except BackchatError as error:
            assert "\n" not in str(error)

    check()


@pytest.mark.parametrize("flag", ["--vad-silense", "vad-silence", "--vad_silence"])
def test_a_mistyped_flag_is_an_error(flag):
    with pytest.raises(BackchatError, match=r"unknown flag .*did you mean --vad-silence"):
        load(None, {}, {flag: 300})


def test_paths_in_a_file_follow_the_file(config, tmp_path, monkeypatch):
    config(
        "cap.dir = 'turns'\nkwd.wake = '/etc/wake'\nllm.url = 'unix:run/llm'\nllm.model = '~/a.gguf'\n"
        "sys.prompt = 'butler'\nasr.model = 'models/whisper'\nvad.model = 'mine.bin'"
    )
    (tmp_path / "butler").touch()
    monkeypatch.setenv("HOME", "/home/someone")
    monkeypatch.chdir(tmp_path.parent)
    loaded = load(f"{tmp_path.name}/config.toml", {}, {"--nod-dump": "nods"})
    assert (loaded.cap.dir, loaded.llm.url) == (tmp_path / "turns", f"unix:{tmp_path}/run/llm")
    assert (loaded.sys.prompt, loaded.asr.model, loaded.vad.model) == tuple(
        str(tmp_path / name) for name in ("butler", "models/whisper", "mine.bin")
    )
    assert (loaded.kwd.wake, loaded.llm.model) == (Path("/etc/wake"), Path("/home/someone/a.gguf"))
    assert loaded.nod.dump == Path("nods")  # a flag's path is the shell's


def test_a_name_stays_a_name_beside_a_folder_that_shares_it(config, tmp_path):
    for name in ("voice", "piper"):
        (tmp_path / name).mkdir()
    loaded = load(config("sys.prompt = 'voice'\n[tts]\nmodel = 'piper'\nvoice = 'fr_FR-siwis-low'"), {}, {})
    assert (loaded.sys.prompt, loaded.tts.model, loaded.tts.voice) == ("voice", "piper", "fr_FR-siwis-low")


def test_mcp_servers_are_tables_whose_secrets_stay_out_of_sight(config, tmp_path):
    file = config(
        "[mcp.time]\ncommand = 'clock'\nargs = ['-z']\nenv = {KEY = 's3cret'}\nallow = ['now']\n"
        "[mcp.my-notes]\nurl = 'http://localhost/mcp'"
    )
    loaded = load(file, {"BACKCHAT_MCP_MY_NOTES_TOKEN": "s3cret", "BACKCHAT_HOME_TOKEN": "s3cret"}, {})
    assert loaded.mcp == (
        McpServer("time", tmp_path, "clock", ("-z",), {"KEY": "s3cret"}, allow=("now",)),
        McpServer("my-notes", tmp_path, url="http://localhost/mcp", token="s3cret"),
    )
    assert loaded.home.token == "s3cret"
    assert "s3cret" not in repr(loaded)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mcp]\ncommand = 'x'", r"a table of its own, such as \[mcp.notes\]"),
        ("[mcp.a]\ncomand = 'x'", "did you mean command"),
        ("[mcp.a]\nallow = []", "either a command or a url"),
        ("[mcp.a]\ncommand = 'x'\nallow = 's3cret'", "Expected `array`.*allow"),
        ("home.token = ['s3cret']", "home.token must be text"),
    ],
)
def test_a_bad_server_or_token_is_named_and_never_shown(config, text, message):
    with pytest.raises(BackchatError, match=message) as raised:
        load(config(text), {}, {})
    assert "s3cret" not in str(raised.value)
