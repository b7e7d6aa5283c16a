"""Reads a ZIM, Kiwix's archive of a whole site. No other module imports libzim, which is under the GPL."""

import re
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
from libzim import reader
from numpy.typing import NDArray

from backchat.errors import BackchatError
from backchat.language.punctuation import ends_sentence
from backchat.library.documents import Alias, Document, Passage, passages_from, word_count
from backchat.library.html import read_html

_CACHE_BYTES = 16 << 20  # entries are read in their stored order, so no cluster is needed twice
_CAPTION_WORDS = 8
_APPENDIX = re.compile(
    r"references|external links|see also|further reading|(?:foot)?notes|sources|bibliography", re.I
)
_ONLY_POINTS_ELSEWHERE = re.compile(r"\b(?:may|can|commonly|often) (?:also )?refers? to\b[^.]*:")


class Zim:
    """Its entries are numbered from 0, in the order that is quickest to read."""

    def __init__(self, path: Path) -> None:
        reader.set_cluster_cache_max_size(_CACHE_BYTES)
        try:
            self._archive = reader.Archive(path)
            self._order = _stored_order(path)
            self.publisher = self._metadata("Creator") or self._metadata("Title") or path.stem
            language = self._metadata("Language")
        except (RuntimeError, ValueError, IndexError) as error:
            raise BackchatError(f"it is damaged, cut short or not a ZIM ({error})") from None
        if language and not {"en", "eng"} & set(language.split(",")):
            raise BackchatError(f"its language is {language}, and the library reads only English")

    def __len__(self) -> int:
        return len(self._order)

    def is_intact(self) -> bool:
        return not self._archive.has_checksum or bool(self._archive.check())

    def entry(self, number: int) -> Document | Alias | None:
        """None for a picture, or a page with nothing to quote. Raises `BackchatError` if it is damaged."""
        try:
            entry = self._archive._get_entry_by_id(int(self._order[number]))
            item = entry.get_item()
            if not item.mimetype.startswith("text/html"):
                return None
            if entry.is_redirect:
                return Alias(entry.title, item.title)
            title, blocks = read_html(str(item.content, errors="replace"), item.title)
        except (RuntimeError, UnicodeError) as error:
            raise BackchatError(str(error)) from None
        passages = passages_from(each for each in blocks if not _APPENDIX.fullmatch(each.heading))
        if not passages or _ONLY_POINTS_ELSEWHERE.search(passages[0].text):
            return None
        return Document(title, _from_first_sentence(passages))

    def _metadata(self, key: str) -> str:
        is_given = key in self._archive.metadata_keys
        return str(self._archive.get_metadata(key), errors="replace").strip(" -") if is_given else ""


def _from_first_sentence(passages: list[Passage]) -> list[Passage]:
    """A stray caption or a player's buttons may come before an article's first sentence."""
    lines = passages[0].text.splitlines()
    start = next((index for index, line in enumerate(lines) if ends_sentence(line)), 0)
    if passages[0].is_table or any(word_count(line) > _CAPTION_WORDS for line in lines[:start]):
        return passages
    return [replace(passages[0], text="\n".join(lines[start:])), *passages[1:]]


def _stored_order(path: Path) -> NDArray[np.intp]:
    """Pages are compressed together in clusters. In any other order, each would cost a whole cluster's work.

    libzim does not tell Python an entry's cluster, which is the third 32-bit number of its record.
    """
    data = np.memmap(path, np.uint8, "r")
    count, pointers_at = struct.unpack("<I4xQ", data[24:40].tobytes())
    records_at = data[pointers_at : pointers_at + 8 * count].view("<u8")
    clusters = np.stack([data[records_at + byte] for byte in range(8, 12)], axis=1).view("<u4").ravel()
    is_redirect = (data[records_at] == 0xFF) & (data[records_at + 1] == 0xFF)
    # There a redirect holds its target's number, and it is read beside its target.
    clusters[is_redirect] = clusters[np.minimum(clusters[is_redirect], count - 1)]
    return np.argsort(clusters, kind="stable")
