"""Settings as command-line flags."""

import argparse
import os
from collections.abc import Callable, Collection
from itertools import groupby
from pathlib import Path
from typing import Any

from backchat.settings import Settings
from backchat.settings.declare import declarations
from backchat.settings.load import load


def add_settings(parser: argparse.ArgumentParser, only: Collection[str] = ()) -> None:
    """Add `--config` and the settings' flags. `only` narrows them to some groups ("llm") and flags."""
    parser.add_argument("--config", type=Path, metavar="PATH", help="a TOML file of settings")
    offered = (d for d in declarations(Settings) if not only or d.group in only or d.flag in only)
    for group, members in groupby(offered, lambda declared: declared.group):
        section = parser.add_argument_group(getattr(Settings(), group, Settings).__doc__)
        for declared in members:
            default, text = declared.field.default, declared.field.metadata["help"]
            shared: dict[str, Any] = {"dest": declared.flag, "default": argparse.SUPPRESS}
            if declared.kind is bool:
                section.add_argument(declared.flag, action="store_true", help=text, **shared)
            else:
                text += "" if default is None else f" (default: {default})"
                section.add_argument(declared.flag, metavar=declared.metavar, help=text, **shared)


def within(kind: type[float], low: float, high: float) -> Callable[[str], float]:
    """The `type` of an argument that is a bounded number."""

    def number(text: str) -> float:
        if not low <= kind(text) <= high:
            raise argparse.ArgumentTypeError(f"must be between {low:g} and {high:g}, not {text}")
        return kind(text)

    return number


def settings_from(args: argparse.Namespace) -> Settings:
    flags = {declared.flag for declared in declarations(Settings)}
    given = {name: value for name, value in vars(args).items() if name in flags}
    return load(args.config, os.environ, given)
