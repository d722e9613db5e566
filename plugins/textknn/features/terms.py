"""Terms and their spellings. A term is looked up by a 64-bit hash of its spelling, its key.

A word is spelled as it is. A run of one or two characters has `c:` before it. Such a run
from the opening of a text has `o:`, and one from its ending has `e:`.

The spellings, and the test of which terms are informative, are part of the saved model's format.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, kernel
from textknn.text.chinese import EAST_ASIAN, SUPPLEMENTARY, Block
from textknn.text.codes import decode, encode, text_of
from textknn.text.hash_table import MIXER

# The kinds of term, and the letter that marks each. A word has no mark.
WORD, CHARACTERS, OPENING, ENDING = range(4)
MARKS = (0, ord("c"), ord("o"), ord("e"))
COLON = ord(":")
MARK_LENGTH = 2
_PREFIXES = tuple(f"{chr(mark)}:" for mark in MARKS[CHARACTERS:])

DIGITS = Block(ord("0"), ord("9"))
LOWER_CASE = Block(ord("a"), ord("z"))
OTHER_ALPHABETS = Block(0xF8, 0x1FFF)


class Traits(NamedTuple):
    """Facts about each term."""

    kinds: np.ndarray
    informative: np.ndarray
    """Whether it is evidence by itself, which punctuation is not.

    A word needs a letter, a digit or an East Asian character. A run needs the last of these.
    """
    phrases: np.ndarray
    """Whether it has two or more East Asian characters, and is not of the opening or the ending."""


class Terms(NamedTuple):
    """Spellings: term i is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_arrow(cls, spellings: pa.Array | pa.ChunkedArray) -> "Terms":
        return cls(*decode(spellings))

    def to_arrow(self) -> pa.Array:
        return encode(self.codes, self.offsets)

    def keys(self) -> np.ndarray:
        return _keys(self.codes, self.offsets)

    def traits(self) -> Traits:
        return _traits(self.codes, self.offsets)

    def filter(self, kept: np.ndarray) -> "Terms":
        """The terms where `kept` is True."""
        return _filtered(self.codes, self.offsets, kept)

    def text(self, number: int) -> str:
        """The characters of a term, without its mark."""
        spelling = text_of(self.codes[self.offsets[number] : self.offsets[number + 1]])
        return spelling[MARK_LENGTH:] if spelling.startswith(_PREFIXES) else spelling


@inner
def extended(state: np.int64, code: int) -> np.int64:
    """A hash after one more character: h = (h xor code) * MIXER, then h xor h >> 29."""
    product = np.uint64(state ^ np.int64(code)) * MIXER
    return np.int64(product ^ (product >> np.uint64(29)))


@inner
def marked(kind: int) -> np.int64:
    """The hash of what a term of this kind starts with. A word starts with nothing."""
    return np.int64(0) if kind == WORD else extended(extended(np.int64(0), MARKS[kind]), COLON)


@inner
def as_key(state: np.int64) -> np.int64:
    """A finished hash. It is made odd, because a hash table takes 0 for an empty slot."""
    return state | 1


@inner
def key_of(codes: np.ndarray, start: int, stop: int) -> np.int64:
    """The key of the spelling `codes[start:stop]`."""
    state = np.int64(0)
    for at in range(np.uint64(start), np.uint64(stop)):
        state = extended(state, codes[at])
    return as_key(state)


@kernel
def _keys(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The key of each spelling."""
    keys = np.empty(len(offsets) - 1, np.int64)
    for term in range(len(keys)):
        keys[term] = key_of(codes, offsets[term], offsets[term + 1])
    return keys


@kernel
def _filtered(codes: np.ndarray, offsets: np.ndarray, kept: np.ndarray) -> Terms:
    """A copy of the spellings where `kept` is True."""
    new_codes, new_offsets = np.empty(len(codes), np.uint32), np.zeros(len(offsets), np.int64)
    size = count = 0
    for term in range(len(kept)):
        if kept[term]:
            for at in range(offsets[term], offsets[term + 1]):
                new_codes[size] = codes[at]
                size += 1
            count += 1
            new_offsets[count] = size
    return Terms(new_codes[:size], new_offsets[: count + 1])


@inner
def _is_in(code: int, block: Block) -> bool:
    """Whether a code point is in a block."""
    return block.first <= code <= block.last


@kernel
def _traits(codes: np.ndarray, offsets: np.ndarray) -> Traits:
    """Each spelling's kind, from its mark, and its other traits, from its characters."""
    kinds = np.zeros(len(offsets) - 1, np.uint8)
    informative = np.zeros(len(kinds), np.bool_)
    phrases = np.zeros(len(kinds), np.bool_)
    for term in range(len(kinds)):
        start, stop = offsets[term], offsets[term + 1]
        if stop - start > MARK_LENGTH and codes[start + 1] == COLON:
            for kind in range(CHARACTERS, len(MARKS)):
                if codes[start] == MARKS[kind]:
                    kinds[term] = kind
        east_asian_characters = 0
        for code in codes[start:stop]:
            east_asian = _is_in(code, EAST_ASIAN) or _is_in(code, SUPPLEMENTARY)
            letter = _is_in(code, LOWER_CASE) or _is_in(code, OTHER_ALPHABETS)
            alphanumeric = letter or _is_in(code, DIGITS)
            informative[term] |= east_asian or (alphanumeric and kinds[term] == WORD)
            east_asian_characters += east_asian
        phrases[term] = east_asian_characters > 1 and kinds[term] in (WORD, CHARACTERS)
    return Traits(kinds, informative, phrases)
