"""What the server tells Home Assistant that it offers."""

from typing import Any

from wyoming import info

from backchat import __version__
from backchat.assistant import Engines
from backchat.language import CODES
from backchat.models.store import Store
from backchat.voice.voices import list_voices

DEFAULT_VOICE = "default"  # whichever the settings name


def wake_word_name(phrase: str) -> str:
    return phrase.lower().replace(" ", "_")


def describe(engines: Engines, store: Store) -> info.Info:
    settings, lang = engines.settings, engines.settings.lang
    languages = {lang, *CODES} if engines.hearing.transcriber.is_multilingual else {lang}
    ears = info.AsrModel(**_about("ears"), languages=sorted(languages))
    offer = info.Info(
        asr=[
            info.AsrProgram(
                **_about("Backchat"),
                models=[ears],
                requires_external_vad=False,
                prefers_auto_gain_enabled=False,
                prefers_noise_reduction_enabled=False,
            )
        ],
        handle=[
            info.HandleProgram(
                **_about("Backchat"), models=[info.HandleModel(**_about("brain"), languages=[lang])]
            )
        ],
    )
    if not settings.tts.off:
        voices = [info.TtsVoice(**_about(DEFAULT_VOICE), languages=[lang])]
        voices += [
            info.TtsVoice(**_about(voice.name), languages=[voice.language.code])
            for voice in list_voices(store)
            if voice.on_disk
        ]
        offer.tts = [info.TtsProgram(**_about("Backchat"), voices=voices, supports_synthesize_streaming=True)]
    if spotter := engines.hearing.wake:
        phrase = spotter.phrases[0]
        model = info.WakeModel(**_about(wake_word_name(phrase), phrase), languages=[lang], phrase=phrase)
        offer.wake = [info.WakeProgram(**_about("Backchat"), models=[model])]
    return offer


def _about(name: str, description: str | None = None) -> dict[str, Any]:
    return {
        "name": name,
        "attribution": info.Attribution("Backchat", ""),
        "installed": True,
        "description": description or name,
        "version": __version__,
    }
