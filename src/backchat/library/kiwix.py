"""Downloads Kiwix's small English Wikipedia. Its name holds a date, and old editions are withdrawn."""

import re
from collections.abc import Callable
from pathlib import Path

import httpx

from backchat.errors import BackchatError

_EDITION = r"wikipedia_en_top_mini_\d{4}-\d\d[a-z]?\.zim"  # the opening and infobox of 50,000 articles
_TIMEOUT_S = 30.0


def current_edition(mirror: str) -> str:
    """Its file's name. `mirror` is the address of a folder of Wikipedia's ZIMs."""
    try:
        listing = httpx.get(_within(mirror), follow_redirects=True, timeout=_TIMEOUT_S).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise BackchatError(f"cannot read {mirror}: {_reason(error)}") from None
    editions: list[str] = re.findall(_EDITION, listing.text)
    if not editions:
        raise BackchatError(f"{mirror} lists no wikipedia_en_top_mini; download a ZIM, and add its path")
    return max(editions)


def download(mirror: str, edition: str, folder: Path, on_progress: Callable[[str, float], None]) -> Path:
    """It carries on from where an earlier download of the same edition stopped."""
    from backchat.library.zim import Zim

    whole, part = folder / edition, folder / f"{edition}.part"
    for other in set(folder.glob("wikipedia_*.zim*")) - {whole, part}:
        other.unlink()
    if whole.exists():
        return whole
    try:
        _fetch(_within(mirror) + edition, part, lambda share: on_progress(f"downloading {edition}", share))
    except httpx.HTTPError as error:
        raise BackchatError(
            f"cannot download {edition}: {_reason(error)}; run this again to carry on"
        ) from None
    try:
        is_intact = Zim(part).is_intact()
    except BackchatError:
        is_intact = False
    if not is_intact:
        part.unlink()
        raise BackchatError(f"{edition} arrived damaged; run this again")
    return part.replace(whole)


def _fetch(url: str, part: Path, on_progress: Callable[[float], None]) -> None:
    had_bytes = part.stat().st_size if part.exists() else 0
    headers = {"Range": f"bytes={had_bytes}-", "Accept-Encoding": "identity"}
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=_TIMEOUT_S) as response:
        if response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE and had_bytes:
            return  # nothing is left to fetch
        is_the_rest = response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
        with part.open("ab" if is_the_rest else "wb") as file:
            total_bytes = file.tell() + int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_bytes():
                file.write(chunk)
                on_progress(file.tell() / max(total_bytes, file.tell()))


def _within(mirror: str) -> str:
    return mirror.rstrip("/") + "/"


def _reason(error: Exception) -> str:
    if isinstance(error, httpx.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    return str(error) or type(error).__name__
