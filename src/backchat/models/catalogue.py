"""Every model that Backchat can fetch: where it is on the Hugging Face hub, its size and its licence."""

import re
from dataclasses import dataclass

from backchat.errors import BackchatError


class Unavailable(BackchatError):
    """The hub refused a model or could not be reached, so another model may still do."""


class Refused(Unavailable):
    """The hub does not serve this model, and trying again will not change that."""


# Publishers rename and replace files, so each of these repositories is read at a commit that is known to
# work.
_REVISIONS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
}


@dataclass(frozen=True)
class Entry:
    name: str
    repo: str
    files: tuple[str, ...]  # the model first, then the files that must be beside it
    about_mb: int
    licence: str
    converter: str | None = None  # a module of `convert`, if the files are not used as they are
    ready_made: "Entry | None" = None  # the makers' own conversion, which is taken if the hub serves it

    @property
    def revision(self) -> str:
        return _REVISIONS.get(self.repo, "main")


def _whisper(size: str, about_mb: int) -> Entry:
    files = (
        "model.safetensors",
        "config.json",
        "generation_config.json",
        "preprocessor_config.json",
        "tokenizer.json",
    )
    return Entry(f"whisper-{size}", f"openai/whisper-{size}", files, about_mb, "Apache-2.0", "whisper")


def _smollm(size: str, about_mb: int, quantisation: str = "", gguf_mb: int = 0) -> Entry:
    """`quantisation` and `gguf_mb` are those of the GGUF file that its makers publish, if they do."""
    name, repo = f"smollm2-{size.lower()}", f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    ready_made = None
    if quantisation:
        file = f"{name}-instruct-{quantisation}.gguf"
        ready_made = Entry(f"{name}-gguf", f"{repo}-GGUF", (file,), gguf_mb, "Apache-2.0")
    files = ("model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json")
    return Entry(name, repo, files, about_mb, "Apache-2.0", "smollm", ready_made)


def _smollm3() -> Entry:
    shards = ("model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors")
    files = (*shards, "config.json", "tokenizer.json", "tokenizer_config.json")
    gguf = Entry("smollm3-3b-gguf", "ggml-org/SmolLM3-3B-GGUF", ("SmolLM3-Q4_K_M.gguf",), 1920, "Apache-2.0")
    return Entry("smollm3-3b", "HuggingFaceTB/SmolLM3-3B", files, 6150, "Apache-2.0", "smollm", gguf)


def _gemma(size: str, head: str, *, trunk_mb: int, head_mb: int, projector_mb: int) -> list[Entry]:
    # A draft head works only with the model that it was quantised with, so both come from one repository.
    name, repo = f"gemma-4-{size.lower()}", f"unsloth/gemma-4-{size}-it-qat-GGUF"
    return [
        Entry(name, repo, (f"gemma-4-{size}-it-qat-UD-Q4_K_XL.gguf",), trunk_mb, "Apache-2.0"),
        Entry(f"{name}-mtp", repo, (head,), head_mb, "Apache-2.0"),
        # The audio encoder is reported to mishear at any lower precision.
        Entry(f"{name}-mmproj", repo, ("mmproj-BF16.gguf",), projector_mb, "Apache-2.0"),
    ]


_BERT_FILES = ("model.safetensors", "config.json", "tokenizer.json")
_VIBEVOICE = "cstr/vibevoice-realtime-0.5b-GGUF"
_ENTRIES = [
    _smollm("135M", 270),
    _smollm("360M", 720, "q8_0", 390),
    _smollm("1.7B", 3420, "q4_k_m", 1060),
    _smollm3(),
    *_gemma("E2B", "mtp-gemma-4-E2B-it.gguf", trunk_mb=2600, head_mb=60, projector_mb=990),
    *_gemma("E4B", "MTP/mtp-gemma-4-E4B-it-Q4_0.gguf", trunk_mb=4200, head_mb=60, projector_mb=990),
    *_gemma("12B", "mtp-gemma-4-12B-it.gguf", trunk_mb=6700, head_mb=250, projector_mb=180),
    _whisper("tiny", 150),
    _whisper("base", 290),
    _whisper("base.en", 290),
    _whisper("small", 970),
    Entry(
        "minilm", "Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json"), 24, "Apache-2.0"
    ),
    Entry("library-ranker", "cross-encoder/ms-marco-MiniLM-L6-v2", _BERT_FILES, 91, "Apache-2.0", "bert"),
    Entry("library-reader", "deepset/tinyroberta-squad2", _BERT_FILES, 326, "CC-BY-4.0", "bert"),
    Entry("vibevoice", _VIBEVOICE, ("vibevoice-realtime-0.5b-q4_k.gguf",), 640, "MIT"),
    Entry("vibevoice-voice", _VIBEVOICE, ("vibevoice-voice-emma.gguf",), 3, "MIT"),
    Entry("localvqe", "LocalAI-io/LocalVQE", ("localvqe-v1.3-4.8M-f32.gguf",), 19, "Apache-2.0"),
    Entry(
        "moonshine",
        "cstr/moonshine-streaming-tiny-GGUF",
        ("moonshine-streaming-tiny-q4_k.gguf", "tokenizer.bin"),
        32,
        "MIT",
    ),
    Entry("firered", "cstr/firered-vad-GGUF", ("firered-vad.gguf",), 2, "Apache-2.0"),
]
CATALOGUE = {entry.name: entry for entry in _ENTRIES}
WHISPERS = [entry.name for entry in _ENTRIES if entry.converter == "whisper"]
MULTILINGUAL_WHISPER = "whisper-base"

_DEFAULT_VOICES = {
    voice.partition("_")[0]: voice
    for voice in """
        ar_JO-kareem-medium ca_ES-upc_ona-medium cs_CZ-jirka-medium cy_GB-gwryw_gogleddol-medium
        da_DK-talesyntese-medium de_DE-thorsten-medium el_GR-rapunzelina-low en_US-kristin-medium
        es_ES-davefx-medium fa_IR-amir-medium fi_FI-harri-medium fr_FR-siwis-medium hi_IN-pratham-medium
        hu_HU-anna-medium is_IS-bui-medium it_IT-paola-medium ka_GE-natia-medium lv_LV-aivars-medium
        ne_NP-google-medium nl_NL-pim-medium no_NO-talesyntese-medium pl_PL-gosia-medium pt_BR-faber-medium
        ro_RO-mihai-medium ru_RU-irina-medium sk_SK-lili-medium sl_SI-artur-medium sv_SE-nst-medium
        sw_CD-lanfrica-medium tr_TR-dfki-medium uk_UA-ukrainian_tts-medium vi_VN-vais1000-medium
        zh_CN-huayan-medium
    """.split()  # noqa: SIM905
}
_VOICE_NAME = re.compile(r"([a-z]{2,3})(_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")


def default_whisper(lang: str) -> str:
    """The English-only model makes a quarter fewer errors in English."""
    return "whisper-base.en" if lang == "en" else MULTILINGUAL_WHISPER


def default_voice(lang: str) -> str:
    if lang not in _DEFAULT_VOICES:
        raise BackchatError(f"there is no default voice for --lang {lang}; name one with --tts-voice")
    return _DEFAULT_VOICES[lang]


def voice_entry(name: str) -> Entry | None:
    """A Piper voice, whose place in its repository follows from its name."""
    if not (match := _VOICE_NAME.fullmatch(name)):
        return None
    lang, region, speaker, quality = match.groups()
    file = f"{lang}/{lang}{region}/{speaker}/{quality}/{name}.onnx"
    licence = "public domain" if name == _DEFAULT_VOICES["en"] else "see its MODEL_CARD"
    about_mb = {"x_low": 28, "high": 114}.get(quality, 63)
    return Entry(name, "rhasspy/piper-voices", (file, file + ".json"), about_mb, licence, "piper")


def entry_named(name: str) -> Entry:
    if entry := CATALOGUE.get(name) or voice_entry(name):
        return entry
    raise BackchatError(f"no model is called {name}; `backchat models` lists them")
