"""Finding the stored texts that have some words, by scanning a folded copy of them in memory.

A folder of the lake never changes, so its copy holds for as long as Postgres names the folder.
An erasure writes a new folder, and the next search drops the copy of the old one.
"""

import threading
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, kernel
from textknn.store import lake, text_folders
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.text_folders import BODIES
from textknn.text.codes import BASIC_PLANE
from textknn.text.folding import fold
from textknn.text.utf8 import character_at, utf8_of
from textknn.threads import in_threads

# A character takes two bytes. The folders that do not fit are read anew for each search.
MOST_KEPT_BYTES = 1 << 30
# UTF-16 spells a code point beyond the basic plane as two surrogates, of ten bits each.
HIGH_SURROGATE, LOW_SURROGATE, SURROGATE_BITS = 0xD800, 0xDC00, 10


class Folded(NamedTuple):
    """Texts in folded UTF-16. Text i is `units[offsets[i]:offsets[i + 1]]`."""

    hashes: np.ndarray
    units: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, bodies: pa.Table) -> "Folded":
        return cls(bodies["text_hash"].to_numpy(), *_folded(bodies["text"]))

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self)

    def having(self, words: Sequence[np.ndarray]) -> np.ndarray:
        """The hashes of the texts that have every word."""
        found = np.ones(len(self.hashes), bool)
        for word in words:
            _keep_having(self.units, self.offsets, word, found)
        return self.hashes[found]


class Folder(NamedTuple):
    corpus_id: int
    path: str


class Copies:
    """The folded copies that this process keeps, within MOST_KEPT_BYTES."""

    def __init__(self) -> None:
        self._kept: dict[Folder, Folded] = {}
        self._lock = threading.Lock()

    def keep_only(self, named: Sequence[Folder]) -> None:
        with self._lock:
            self._kept = {folder: self._kept[folder] for folder in named if folder in self._kept}

    def of(self, corpus: Corpus, folder: Folder) -> Folded:
        """A folder's copy, which is read from the lake unless it is kept."""
        copy = self._kept.get(folder)
        if copy is None:
            copy = Folded.of(lake.read_table(corpus.location(folder.path), BODIES))
            self._offer(folder, copy)
        return copy

    def _offer(self, folder: Folder, copy: Folded) -> None:
        """Keep a copy if it fits, if need be in place of other corpora's."""
        with self._lock:
            others = [kept for kept in self._kept if kept.corpus_id != folder.corpus_id]
            while others and not self._has_room(copy):
                del self._kept[others.pop()]
            if self._has_room(copy):
                self._kept[folder] = copy

    def _has_room(self, copy: Folded) -> bool:
        return copy.bytes + sum(kept.bytes for kept in self._kept.values()) <= MOST_KEPT_BYTES


_copies = Copies()


def texts_with(db: Database, corpus: Corpus, words: Sequence[str]) -> np.ndarray:
    """The hashes of the stored texts that have every word, in any script, width and case.

    Of a lost text only the excerpt is searched.
    """
    wanted = [in_units(word) for word in words]
    named = db.all(Folder, "all_text_paths")
    try:
        found = _search_folders(corpus, named, wanted)
    except lake.LakeDamage:
        # An erasure or a merge may have replaced a folder meanwhile. Real damage is met again.
        found = _search_folders(corpus, db.all(Folder, "all_text_paths"), wanted)
    lost = Folded.of(text_folders.lost_texts(db, corpus))
    return np.concatenate([*found, lost.having(wanted)])


def _search_folders(
    corpus: Corpus, named: Sequence[Folder], words: Sequence[np.ndarray]
) -> list[np.ndarray]:
    _copies.keep_only(named)
    own = [folder for folder in named if folder.corpus_id == corpus.id]
    return list(in_threads(partial(_search_folder, corpus, words), own))


def _search_folder(corpus: Corpus, words: Sequence[np.ndarray], folder: Folder) -> np.ndarray:
    return _copies.of(corpus, folder).having(words)


def in_units(word: str) -> np.ndarray:
    """A word as `Folded.having` takes it."""
    return _folded(pa.array([word]))[0]


def _folded(texts: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    return _folded_utf16(*utf8_of(texts), _folding_table())


@cache
def _folding_table() -> np.ndarray:
    return fold(np.arange(BASIC_PLANE, dtype=np.uint32)).astype(np.uint16)


@kernel
def _folded_utf16(
    utf8: np.ndarray, byte_offsets: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Texts in UTF-16 with `table[code]` for each code of the basic plane, and their offsets."""
    size = 0
    for byte in utf8[byte_offsets[0] : byte_offsets[-1]]:
        # A character has one byte that is not 10xxxxxx. That is 11110xxx if it needs two units.
        size += ((byte & 0xC0) != 0x80) + (byte >= 0xF0)
    units = np.empty(size, np.uint16)
    offsets = np.zeros(len(byte_offsets), np.int64)
    size = 0
    for text in range(len(byte_offsets) - 1):
        at, stop = byte_offsets[text], byte_offsets[text + 1]
        while at < stop:
            code, length = character_at(utf8, at)
            at += length
            if code < BASIC_PLANE:
                units[size] = table[code]
                size += 1
            else:
                high, low = divmod(code - BASIC_PLANE, 1 << SURROGATE_BITS)
                units[size], units[size + 1] = HIGH_SURROGATE + high, LOW_SURROGATE + low
                size += 2
        offsets[text + 1] = size
    return units, offsets


@kernel
def _keep_having(
    units: np.ndarray, offsets: np.ndarray, word: np.ndarray, found: np.ndarray
) -> None:
    """In place, set `found` to False for each text that lacks the word."""
    for text in range(len(found)):
        if found[text]:
            found[text] = _contains(units[offsets[text] : offsets[text + 1]], word)


@inner
def _contains(text: np.ndarray, word: np.ndarray) -> bool:
    """Whether the word is somewhere in the text."""
    places = len(text) - len(word) + 1
    first, last, ends = word[0], word[-1], text[len(word) - 1 :]
    # This loop has no branch, so it is vectorised, and it rules out nearly every text.
    is_possible = False
    for at in range(places):
        is_possible |= (text[at] == first) & (ends[at] == last)
    if not is_possible:
        return False
    for at in range(places):
        matched = 0
        while matched < len(word) and text[at + matched] == word[matched]:
            matched += 1
        if matched == len(word):
            return True
    return False
