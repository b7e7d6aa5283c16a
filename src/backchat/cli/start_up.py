"""The block that says what is running."""

import sys

from backchat.assistant import Engines
from backchat.settings import Settings


def start_up_block(engines: Engines) -> dict[str, str]:
    """Each line stands under the prefix of the flags that tune it."""
    settings, brain, profile = engines.settings, engines.brain.traits, engines.profile
    hearing, voice = engines.hearing, engines.voices.default
    is_native = profile.ears == "native"
    ears = "hears your audio" if is_native else "reads a transcript"
    high_pass = f", high-pass at {settings.aec.hpf_hz:g} Hz" if settings.aec.hpf_hz else ""
    return {
        "profile": profile.name + (f"; {profile.hint}" if profile.hint else ""),
        "llm": f"{brain.name}; {ears}; {brain.context_tokens} tokens of context",
        "sys": settings.sys.prompt,
        "skills": "off" if settings.skills.off else "on",
        "home": "Home Assistant" if settings.home.url else "not connected",
        **({"mcp": ", ".join(server.name for server in settings.mcp)} if settings.mcp else {}),
        "asr": hearing.transcriber.name + (", for control only" if is_native else ""),
        "tts": voice.voice.name if voice.voice else "off",
        "aec": hearing.canceller_name + high_pass,
        "vad": f"{hearing.detector_name}; the words set how long a pause ends a turn",
        "kwd": " or ".join(f'"{phrase}"' for phrase in hearing.wake.phrases) if hearing.wake else "off",
        "fup": f"{settings.fup.timeout_s:g} s",
        "brg": f"ducks at once, silent after {settings.brg.sustain_ms} ms, cut by words",
        "nod": " ".join(voice.nod_phrases) or "off",
    }


def show_block(settings: Settings, lines: dict[str, str]) -> None:
    if settings.verbosity:
        block = "\n".join(f"{prefix:>7}  {text}" for prefix, text in lines.items())
        print(block, file=sys.stderr, flush=True)
