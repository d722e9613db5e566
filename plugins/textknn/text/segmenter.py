"""Cutting text into jieba's tokens, with a user's words, and without any global state."""

import functools
import hashlib
import itertools
import threading
from typing import NamedTuple

import numpy as np

from textknn.text import cutting
from textknn.text.alphabet import ASCII_KINDS, LETTER
from textknn.text.codes import codes_of, separated, text_of
from textknn.text.dictionary import Entries, Words
from textknn.text.folding import Folding, current_folding
from textknn.text.hmm import Hmm
from textknn.text.jieba_data import jieba_entries, jieba_hmm
from textknn.text.lexicon import Matcher
from textknn.text.literals import find_literals, outside_blocks
from textknn.text.removals import Removals, split_removed
from textknn.text.trie import Trie, frequencies_of, insert, node_mask

_BUILDING = threading.Lock()
KEPT_TABLES = 4  # A process keeps the tables of this many segmenters, at about 20 MB each.
NO_NODES = np.zeros(0, bool)


class Tables(NamedTuple):
    """What a segmenter builds from its words."""

    trie: Trie
    total: int
    """The sum of the frequencies."""
    latin: np.ndarray
    """Marks the nodes of the user's words that have letters. It is empty if there are none."""
    literals: Matcher | None
    """The user's words that are matched literally, if any."""
    removals: Removals | None
    """The user's words with the frequency 0, if any."""
    hmm: Hmm


class Segmenter:
    """jieba's accurate mode over `base` (jieba's own dictionary if None) and then `words`.

    `folded` is a folding table, or True for the current one. The dictionaries are then folded, and
    `ends` expects folded codes. A segmenter is immutable and pickles as its words and its folding.
    Its trie is built on first use, once in each process.

    With `strict_entries`, none of `words` cuts inside a run of Latin letters, and the frequency 0
    removes a word in whichever spelling it is given. Only models of format 1 go without.
    """

    def __init__(
        self,
        words: Words | None = None,
        *,
        base: Words | None = None,
        folded: Folding | bool = False,
        strict_entries: bool = True,
    ) -> None:
        self.strict_entries = strict_entries
        self.folding = current_folding() if folded is True else folded or None
        self._words = Entries.of(words or {})
        # A base has nothing beneath it from which to work out a missing frequency.
        self._base = None if base is None else Entries.of(base, missing=1)
        digest = hashlib.blake2b()
        for array in (*self._words, *(self._base or ())):
            digest.update(len(array).to_bytes(8) + array.tobytes())
        self._identity = digest.digest(), self.folding, strict_entries

    def __hash__(self) -> int:
        return hash(self._identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Segmenter) and self._identity == other._identity

    def cut(self, text: str) -> list[str]:
        """The tokens of one text, spelled as in the text. Joined, they give the text back."""
        codes = codes_of(text)
        ends = self.ends(self._fold(codes), np.array([0, len(codes)]))
        # Splitting makes the strings twice as fast as slicing does.
        unused = next(code for code in itertools.count() if chr(code) not in text)
        return text_of(separated(codes, ends, unused)).split(chr(unused))[:-1]

    def ends(self, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """True at the last character of each token."""
        needs_guesses = self._tables().removals is not None
        return self._cut(codes, offsets, np.zeros(len(codes) if needs_guesses else 0, bool))

    def ends_and_guesses(
        self, codes: np.ndarray, offsets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """`ends`, and a mask of the characters that the dictionary left over for the HMM."""
        guessed = np.zeros(len(codes), bool)
        return self._cut(codes, offsets, guessed), guessed

    def frequencies(self, codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The dictionary's frequency of each span of `codes`, 0 where it is no word."""
        return frequencies_of(self._tables().trie, codes, starts, stops)

    @property
    def total(self) -> int:
        """The sum of the dictionary's frequencies."""
        return self._tables().total

    def base_entries(self) -> Entries:
        """The base dictionary, folded if this segmenter folds."""
        entries = self._base or jieba_entries()
        return entries._replace(codes=self._fold(entries.codes))

    def _cut(self, codes: np.ndarray, offsets: np.ndarray, guessed: np.ndarray) -> np.ndarray:
        """The ends of tokens. Fills `guessed`, unless that is empty."""
        trie, total, latin, literals, removals, hmm = self._tables()
        # A literal word is cut out as if it were a text of its own, and is then made one token.
        spans = find_literals(literals, codes, offsets) if literals else []
        pieces = np.sort(np.append(offsets, spans)) if spans else offsets
        ends = cutting.cut(trie, total, latin, hmm, codes, pieces, guessed)
        if removals:
            split_removed(removals, codes, guessed, ends)
        for start, stop in spans:
            ends[start : stop - 1] = False
        return ends

    def _fold(self, codes: np.ndarray) -> np.ndarray:
        return self.folding.fold(codes) if self.folding else codes

    def _tables(self) -> Tables:
        with _BUILDING:
            return _build_tables(self)


@functools.lru_cache(maxsize=KEPT_TABLES)
def _build_tables(segmenter: Segmenter) -> Tables:
    """Insert the base dictionary and then the user's words. Equal segmenters share the result."""
    base, as_written = segmenter.base_entries(), segmenter._words
    words = as_written._replace(codes=segmenter._fold(as_written.codes))
    trie = Trie.with_room_for(len(base.codes) + len(words.codes))
    total = insert(trie, 0, *base, np.zeros(len(base.frequencies), bool))
    # A word that folds into another, as 臺灣 into 台湾, must not lower that one's frequency.
    may_lower = ~_any_in_word(words, words.codes != as_written.codes)
    removed = words.frequencies == 0
    if segmenter.strict_entries:
        may_lower |= removed
    total = insert(trie, max(total, 1), *words, may_lower)
    latin = _latin_nodes(trie, words) if segmenter.strict_entries else NO_NODES
    literal = _any_in_word(words, outside_blocks(words.codes)) & ~removed
    removed_words = _matcher(words, removed)
    removals = Removals.of(removed_words) if removed_words else None
    return Tables(trie, total, latin, _matcher(words, literal), removals, jieba_hmm())


def _latin_nodes(trie: Trie, words: Entries) -> np.ndarray:
    """A mask of the nodes of the words that have a Latin letter, or NO_NODES."""
    has_letter = _any_in_word(words, ASCII_KINDS.take(words.codes, mode="clip") == LETTER)
    if not has_letter.any():
        return NO_NODES
    return node_mask(trie, words.codes, *_spans(words, has_letter))


def _any_in_word(words: Entries, marked: np.ndarray) -> np.ndarray:
    """Whether each word has a character that `marked`, a mask over `words.codes`, marks."""
    marked_before = np.concatenate([[0], np.cumsum(marked)])
    return np.diff(marked_before[words.offsets]) > 0


def _matcher(words: Entries, chosen: np.ndarray) -> Matcher | None:
    """A matcher of the chosen words, or None if there are none."""
    if not chosen.any():
        return None
    return Matcher.of(words.codes, *_spans(words, chosen))


def _spans(words: Entries, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the chosen words start and stop in `words.codes`."""
    return words.offsets[:-1][chosen], words.offsets[1:][chosen]
