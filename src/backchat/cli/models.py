"""`backchat models`: what each profile needs and whether it is on disk, and fetching it."""

import argparse
import sys
from typing import TYPE_CHECKING

from backchat.cli.flags import add_settings, settings_from

if TYPE_CHECKING:
    from backchat.models.store import Store
    from backchat.settings import Settings

_SETTINGS = ("--profile", "--lang", "--llm-ears", "--mtp-off", "--asr-model", "--tts-model", "--tts-voice")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("list", "fetch"),
        default="list",
        help="`fetch` downloads what `talk` needs; with no --profile it picks one for this machine afresh",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="fetch only these models or Piper voices")
    add_settings(parser, only=_SETTINGS)


def run(args: argparse.Namespace) -> int:
    from backchat.cli.progress import terminal_progress
    from backchat.models.catalogue import entry_named
    from backchat.models.store import Store

    settings, store = settings_from(args), Store(terminal_progress)
    names = [entry_named(name).name for name in args.names]  # a misspelling is reported before any download
    if args.action == "list":
        _list(settings, store, names)
    elif names:
        for name in names:
            print(store.fetch(name))
    else:
        _fetch_profile(settings, store)
    return 0


def _fetch_profile(settings: "Settings", store: "Store") -> None:
    from dataclasses import replace

    from backchat.brain.open import choose_profile
    from backchat.hearing.open import transcriber_name

    if not settings.asr.url:
        settings = replace(settings, asr=replace(settings.asr, model=transcriber_name(settings, store)))
    profile = choose_profile(settings, store, lambda line: print(line, file=sys.stderr), afresh=True)
    for name in _ears_and_voice(settings):
        store.fetch(name)
    print(f"the {profile.name} profile is ready in {store.folder}")


def _ears_and_voice(settings: "Settings") -> list[str]:
    """Those that the settings give by name. What they give by path is not ours to fetch."""
    from pathlib import Path

    from backchat.models.catalogue import default_voice, default_whisper

    wanted = [settings.aec.model, settings.vad.model, "minilm"]
    if not settings.asr.url:
        wanted.insert(0, settings.asr.model or default_whisper(settings.lang))
    if not settings.tts.off:
        is_piper = settings.tts.model == "piper"
        voice = settings.tts.voice or (default_voice(settings.lang) if is_piper else "vibevoice-voice")
        wanted += [settings.tts.model, voice]
    built_in = ("webrtc", "silero", "piper")
    return [name for name in wanted if name not in built_in and not Path(name).expanduser().exists()]


def _list(settings: "Settings", store: "Store", only: list[str]) -> None:
    from backchat.cli.progress import size_text
    from backchat.models.catalogue import CATALOGUE, entry_named
    from backchat.models.profiles import PROFILES, remembered_profile

    chosen = settings.profile or remembered_profile(store)
    sections = {"every profile": _ears_and_voice(settings)}
    for profile in PROFILES.values():
        native = (settings.llm.ears or profile.ears) == "native"
        needs = (
            profile.brain,
            None if settings.mtp.off else profile.head,
            profile.projector if native else None,
        )
        if settings.profile in (None, profile.name):
            mark = " (in use)" if profile.name == chosen else ""
            title = f"{profile.name}{mark}: {profile.purpose}"
            sections[title] = [name for name in needs if name]
    if not settings.profile:
        needed = {name for names in sections.values() for name in names}
        sections["optional"] = [name for name in CATALOGUE if name not in needed]
    for title, names in ({"models": only} if only else sections).items():
        print(title)
        for entry in map(entry_named, names):
            size = size_text((entry.ready_made or entry).about_mb * 1e6)
            state = "on disk" if store.find(entry.name) else "not fetched"
            print(f"  {entry.name:<28} {'~' + size:>8}  {entry.licence:<18}  {state}")
    print(f"kept in {store.folder}")
