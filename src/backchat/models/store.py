"""The models on disk, fetched and converted when first asked for.

Downloads lie in `downloads/` and what is made of them in `converted/`. A file gets its final name only
once it is whole, and its size is recorded. So finding a model is a look at the disk, with no lock, no network
and no heavy import.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import platformdirs

from backchat.errors import BackchatError
from backchat.models.catalogue import WHISPERS, Entry, Refused, default_voice, entry_named, voice_entry
from backchat.models.convert import child as convert
from backchat.models.sizes import damaged_files, record_sizes, recorded_sizes

FOLDER_VARIABLE = "BACKCHAT_MODELS"


@dataclass(frozen=True)
class Progress:
    name: str
    # The last report is "done" or "failed".
    stage: Literal["waiting", "downloading", "converting", "done", "failed"]
    done_bytes: int = 0
    total_bytes: int = 0
    damaged: Path | None = None  # the damaged file, if that is why the model is being made again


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
        return self._find(entry_named(name))

    def fetch(self, name: str) -> Path:
        """As `find`, after downloading and converting whatever is missing or damaged."""
        return self._fetch(entry_named(name))

    def gguf(self, name: str) -> Path:
        """The file of a language model, whether it was downloaded as it is or converted here."""
        found = self.fetch(name)
        return next(found.glob("*.gguf")) if found.is_dir() else found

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

    def _find(self, entry: Entry) -> Path | None:
        if entry.ready_made and (found := self._find(entry.ready_made)):
            return found
        is_downloaded = not self._missing(entry)
        if not entry.converter:
            return self._downloads(entry) / entry.files[0] if is_downloaded else None
        folder = self._converted(entry.name, entry.converter)
        return folder if _is_whole(folder, has_source=is_downloaded) else None

    def _fetch(self, entry: Entry) -> Path:
        if found := self._find(entry):
            return found
        if entry.ready_made and self._missing(entry):
            with suppress(Refused):
                return self._fetch(entry.ready_made)
        with self._working_on(entry.name):
            self._download(entry)
            model = self._downloads(entry) / entry.files[0]
            if not entry.converter:
                return model
            source = model if model.suffix == ".onnx" else model.parent
            try:
                return self._convert(entry.name, entry.converter, source)
            except convert.Unreadable as error:
                raise BackchatError(
                    f"{error}; delete {self._downloads(entry)} to download it again"
                ) from None

    def _local(self, converter: str, source: Path, files: Sequence[Path]) -> Path:
        for file in files:
            if not file.is_file():
                raise BackchatError(f"cannot use {source}: {file.name} is missing from {file.parent}")
        # A model that is replaced under the same name must be converted again.
        identity = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        name = "local-" + hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
        folder = self._converted(name, converter)
        if _is_whole(folder, has_source=True):
            return folder
        with self._working_on(name, shown_as=source.name):
            return self._convert(name, converter, source.absolute(), shown_as=source.name)

    def _downloads(self, entry: Entry) -> Path:
        return self.folder / "downloads" / entry.name

    def _converted(self, name: str, converter: str) -> Path:
        return self.folder / "converted" / f"{name}.v{convert.version(converter)}"

    def _missing(self, entry: Entry) -> list[str]:
        folder = self._downloads(entry)
        damaged = damaged_files(folder)
        return [file for file in entry.files if file in damaged or not (folder / file).is_file()]

    def _download(self, entry: Entry) -> None:
        if not (missing := self._missing(entry)):
            return
        from backchat.models.download import download

        folder = self._downloads(entry)
        # The weights may come in several shards. The other files are small.
        shards = [file for file in entry.files if file.endswith(".safetensors")] or [entry.files[0]]

        def on_bytes(file: str, done: int, total: int) -> None:
            if file not in shards:
                return
            if not total or len(shards) > 1:
                total = entry.about_mb * 10**6
            done += sum((folder / shard).stat().st_size for shard in shards[: shards.index(file)])
            self._report(Progress(entry.name, "downloading", done, total))

        shutil.rmtree(folder / ".cache", ignore_errors=True)  # what a killed download left
        for file in missing:
            (folder / file).unlink(missing_ok=True)
            download(entry, file, folder, partial(on_bytes, file))
            record_sizes(folder, [file])

    def _convert(self, name: str, converter: str, source: Path, shown_as: str = "") -> Path:
        target = self._converted(name, converter)
        if not _is_whole(target, has_source=True):
            self._report(Progress(shown_as or name, "converting", damaged=_first_damaged(target)))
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


def _is_whole(converted: Path, *, has_source: bool) -> bool:
    """A folder with no record of its sizes cannot be checked, so it is made again where possible."""
    if recorded_sizes(converted):
        return not damaged_files(converted)
    if has_source and os.access(converted.parent, os.W_OK):
        return False
    return any(converted.glob("*"))


def _first_damaged(folder: Path) -> Path | None:
    return next((folder / file for file in damaged_files(folder)), None)
