"""The models on disk, fetched and converted when first asked for.

Downloads lie in `downloads/` and what is made of them in `converted/`. Whatever has its final name is
whole, so finding a model is a look at the disk, with no lock, no network and no heavy import.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import platformdirs

from backchat.errors import BackchatError
from backchat.models.catalogue import WHISPERS, Entry, default_voice, entry_named, voice_entry
from backchat.models.convert import child as convert

FOLDER_VARIABLE = "BACKCHAT_MODELS"


@dataclass(frozen=True)
class Progress:
    name: str
    stage: Literal["waiting", "downloading", "converting", "done", "failed"]  # one of the last two ends it
    done_bytes: int = 0
    total_bytes: int = 0


class Store:
    """Safe to use from several threads and processes at once."""

    def __init__(
        self, progress: Callable[[Progress], None] | None = None, folder: Path | None = None
    ) -> None:
        usual = os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("backchat") / "models"
        self.folder = Path(folder or usual).expanduser().absolute()
        self._report = progress or (lambda _: None)

    def find(self, name: str) -> Path | None:
        """A catalogue entry or Piper voice that is ready to load: a file, or a converter's folder."""
        entry = entry_named(name)
        if entry.converter:
            folder = self._converted(name, entry.converter)
            return folder if folder.is_dir() else None
        return None if self._missing(entry) else self._downloads(entry) / entry.files[0]

    def fetch(self, name: str) -> Path:
        """As `find`, after downloading and converting whatever is missing."""
        if found := self.find(name):
            return found
        entry = entry_named(name)
        model = self._downloads(entry) / entry.files[0]
        with self._working_on(name):
            self._download(entry)
            if entry.converter:
                source = model if model.suffix == ".onnx" else model.parent
                try:
                    return self._convert(name, entry.converter, source)
                except convert.Unreadable:  # or a damaged download would fail in the same way at every start
                    shutil.rmtree(self._downloads(entry), ignore_errors=True)
                    raise
        return model

    def whisper(self, name_or_path: str) -> Path:
        """The converted folder of a catalogue name, or of a checkpoint in Hugging Face's format."""
        if name_or_path in WHISPERS:
            return self.fetch(name_or_path)
        path = Path(name_or_path).expanduser()
        if not path.exists():
            raise BackchatError(f"{name_or_path} is neither a folder nor one of {', '.join(WHISPERS)}")
        folder = path if path.is_dir() else path.parent
        needed = ("model.safetensors", "config.json", "tokenizer.json")
        return self._local("whisper", folder, [folder / file for file in needed])

    def piper(self, name: str) -> Path:
        """The converted folder of a voice's name, or of an `.onnx` file."""
        if voice_entry(name):
            return self.fetch(name)
        path = Path(name.removesuffix(".json")).expanduser()
        if not path.is_file():
            raise BackchatError(f"{name} is neither a file nor a Piper voice such as {default_voice('en')}")
        return self._local("piper", path, [path, path.with_name(path.name + ".json")])

    def _local(self, converter: str, source: Path, files: Sequence[Path]) -> Path:
        for file in files:
            if not file.is_file():
                raise BackchatError(f"cannot use {source}: {file.name} is missing from {file.parent}")
        # A model that is replaced under the same name must be converted again.
        identity = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        name = "local-" + hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
        if (folder := self._converted(name, converter)).is_dir():
            return folder
        with self._working_on(name, shown_as=source.name):
            return self._convert(name, converter, source.absolute(), shown_as=source.name)

    def _downloads(self, entry: Entry) -> Path:
        return self.folder / "downloads" / entry.name

    def _converted(self, name: str, converter: str) -> Path:
        return self.folder / "converted" / f"{name}.v{convert.version(converter)}"

    def _missing(self, entry: Entry) -> list[str]:
        return [file for file in entry.files if not (self._downloads(entry) / file).is_file()]

    def _download(self, entry: Entry) -> None:
        if not (missing := self._missing(entry)):
            return
        from backchat.models.download import download

        def on_bytes(file: str, done: int, total: int) -> None:
            if file == entry.files[0]:  # the rest are small
                self._report(Progress(entry.name, "downloading", done, total or entry.about_mb * 10**6))

        folder = self._downloads(entry)
        shutil.rmtree(folder / ".cache", ignore_errors=True)  # what a killed download left
        for file in missing:
            download(entry, file, folder, partial(on_bytes, file))

    def _convert(self, name: str, converter: str, source: Path, shown_as: str = "") -> Path:
        target = self._converted(name, converter)
        if not target.is_dir():
            self._report(Progress(shown_as or name, "converting"))
            target.parent.mkdir(exist_ok=True)
            convert.convert(converter, source, target)
        return target

    @contextmanager
    def _working_on(self, name: str, shown_as: str = "") -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(self.folder / "locks" / name)
        outcome: Literal["done", "failed"] = "failed"
        try:
            (self.folder / "locks").mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except filelock.Timeout:
                self._report(Progress(shown_as or name, "waiting"))
                lock.acquire()
            yield
            outcome = "done"
        except OSError as error:
            advice = f"{FOLDER_VARIABLE} names another folder"
            raise BackchatError(f"cannot write to {self.folder}: {error.strerror}; {advice}") from None
        finally:
            lock.release()
            self._report(Progress(shown_as or name, outcome))
