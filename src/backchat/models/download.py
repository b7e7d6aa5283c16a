"""One file from the Hugging Face hub. Importing this is slow, so only a download does."""

import errno
import logging
import os
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError

from backchat.errors import BackchatError
from backchat.models.catalogue import Entry, Refused, Unavailable

_LASTING_STATUSES = (401, 403, 404, 410, 451)  # any other status, such as 429 or 503, may be temporary


def download(entry: Entry, file: str, folder: Path, on_bytes: Callable[[int, int], None]) -> None:
    """`folder / file` appears only once it is whole. `on_bytes` gets what has come and the total, or 0."""

    class Bar:
        """The part of tqdm that the hub's client calls."""

        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            self.total, self.n, self._received = total, initial, initial
            self.update(0)

        def update(self, count: int) -> None:
            self.n += count
            self.update_transfer(0)

        def update_transfer(self, count: int) -> None:
            self._received += count  # Xet writes in large steps, well after it receives
            on_bytes(max(self.n, self._received), self.total or 0)

        def __enter__(self) -> Self:
            return self

        def _ignore(self, *_: Any, **__: Any) -> None: ...

        __exit__ = close = refresh = set_postfix_str = set_transfer_postfix_str = _ignore

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    bar: Any = Bar
    try:
        with warnings.catch_warnings(action="ignore"):
            _look_ahead(entry, file, folder)
            hf_hub_download(entry.repo, file, revision=entry.revision, local_dir=folder, tqdm_class=bar)
    except Exception as error:  # the client raises its own, its HTTP library's and Xet's
        raise _explained(entry, file, folder, error) from error


def _look_ahead(entry: Entry, file: str, folder: Path) -> None:
    """Fail early if offline or short of disk. The client would retry for half a minute, or only warn."""
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(HfHubHTTPError):  # the hub is there, and the client knows which answers to retry
        size_bytes = get_hf_file_metadata(hf_hub_url(entry.repo, file, revision=entry.revision)).size or 0
        if size_bytes > shutil.disk_usage(folder).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _explained(entry: Entry, file: str, folder: Path, error: Exception) -> BackchatError:
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return BackchatError(f"cannot save {entry.name} in {folder}: {error.strerror}")
    if "os error 28" in str(error):  # how Xet reports a full disk
        return BackchatError(f"cannot save {entry.name} in {folder}: No space left on device")
    for cause in (error, error.__cause__):
        if (response := getattr(cause, "response", None)) is not None:
            detail = f"{entry.name} ({file} in {entry.repo}: HTTP {response.status_code})"
            if response.status_code in _LASTING_STATUSES:
                return Refused(f"the hub refused {detail}")
            return Unavailable(f"the hub cannot serve {detail} just now")
    return Unavailable(f"cannot download {entry.name}: no working connection to {constants.ENDPOINT}")
