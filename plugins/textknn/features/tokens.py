"""Listing each occurrence of a term in a text, with the term's key, without making any strings."""

from typing import NamedTuple

import numpy as np

from textknn.compiled import inner, kernel
from textknn.features.terms import (
    CHARACTERS,
    COLON,
    ENDING,
    MARK_LENGTH,
    MARKS,
    OPENING,
    WORD,
    Terms,
    as_key,
    extended,
    key_of,
    marked,
)


class TermRules(NamedTuple):
    """Which stretches of a text are terms. All lengths are in characters."""

    shortest_word: int
    longest_word: int
    """A longer word is cut to this length."""
    character_runs: bool
    """Whether runs of one and two characters count. If not, the fields below are unused."""
    head: int
    tail: int
    """Runs come from the head and the tail of a text, where titles, leads and bylines are."""
    edge_divisor: int
    shortest_edge: int
    longest_edge: int
    """The opening and the ending are each `length // edge_divisor` long, within these bounds."""


WORDS_AND_RUNS = TermRules(
    shortest_word=1,
    longest_word=64,
    character_runs=True,
    head=400,
    tail=100,
    edge_divisor=6,
    shortest_edge=4,
    longest_edge=60,
)
WORDS_ONLY = WORDS_AND_RUNS._replace(shortest_word=2, character_runs=False)

LONGEST_RUN = 2
SPACE, NO_BREAK_SPACE, IDEOGRAPHIC_SPACE = 0x20, 0xA0, 0x3000

# One occurrence of a term. Counting is quicker for its being small, and its start unsigned.
TOKEN = np.dtype([("start", np.uint32), ("length", np.uint16), ("kind", np.uint16)])


class CutTexts(NamedTuple):
    """Text i is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: np.ndarray
    offsets: np.ndarray
    word_ends: np.ndarray
    """True at the last character of each word."""


def most_tokens(texts: CutTexts, rules: TermRules) -> np.ndarray:
    """A bound on the number of each text's tokens."""
    lengths = np.diff(texts.offsets)
    if not rules.character_runs:
        return lengths
    body = lengths.clip(max=rules.head + rules.tail)
    edges = 2 * _edges(lengths, rules)
    return lengths + LONGEST_RUN * (body + edges)


def _edges(lengths: np.ndarray, rules: TermRules) -> np.ndarray:
    return (lengths // rules.edge_divisor).clip(rules.shortest_edge, rules.longest_edge)


@inner
def list_tokens(
    texts: CutTexts, text: int, rules: TermRules, tokens: np.ndarray, keys: np.ndarray
) -> tuple[int, int]:
    """Write a text's tokens and their keys, words first. Returns how many are words, and in all."""
    codes, offsets, word_ends = texts
    start, stop = offsets[text], offsets[text + 1]
    words = _list_words(codes, word_ends, start, stop, rules, tokens)
    for at in range(words):
        keys[at] = key_of(codes, tokens[at]["start"], tokens[at]["start"] + tokens[at]["length"])
    if not rules.character_runs:
        return words, words
    length = stop - start
    tail_start = start if length <= rules.head + rules.tail else stop - rules.tail
    head_stop = min(start + rules.head, tail_start)
    edge = min(max(length // rules.edge_divisor, rules.shortest_edge), rules.longest_edge, length)
    size = words
    for first, last, kind in (
        (start, head_stop, CHARACTERS),
        (tail_start, stop, CHARACTERS),
        (start, start + edge, OPENING),
        (stop - edge, stop, ENDING),
    ):
        size += _list_runs(codes[first:last], first, kind, tokens[size:], keys[size:])
    return words, size


@inner
def _list_words(
    codes: np.ndarray,
    word_ends: np.ndarray,
    start: int,
    stop: int,
    rules: TermRules,
    tokens: np.ndarray,
) -> int:
    """Write a token for each word of a text that is long enough and not blank. Returns how many."""
    size = 0
    for at in range(start, stop):
        code, length = codes[at], at + 1 - start
        blank = (code <= SPACE) | (code == NO_BREAK_SPACE) | (code == IDEOGRAPHIC_SPACE)
        # Word ends are unpredictable, so there is no branch. A token is written at each character,
        # and overwritten unless a word ends there.
        _set_token(tokens[size], start, min(length, rules.longest_word), WORD)
        size += word_ends[at] & (length >= rules.shortest_word) & (not blank)
        start += length * word_ends[at]
    return size


@inner
def _list_runs(
    stretch: np.ndarray, start: int, kind: int, tokens: np.ndarray, keys: np.ndarray
) -> int:
    """Write the runs of one and two characters in a stretch from `start`. Returns how many."""
    if not len(stretch):
        return 0
    mark, last = marked(kind), len(stretch) - 1
    for at in range(last):
        state = extended(mark, stretch[at])
        keys[2 * at], keys[2 * at + 1] = as_key(state), as_key(extended(state, stretch[at + 1]))
        _set_token(tokens[2 * at], start + at, 1, kind)
        _set_token(tokens[2 * at + 1], start + at, 2, kind)
    keys[2 * last] = as_key(extended(mark, stretch[last]))
    _set_token(tokens[2 * last], start + last, 1, kind)
    return 2 * last + 1


@inner
def _set_token(token: np.ndarray, start: int, length: int, kind: int) -> None:
    """Fill one TOKEN record."""
    token["start"], token["length"], token["kind"] = start, length, kind


@kernel
def spelled(codes: np.ndarray, tokens: np.ndarray) -> Terms:
    """Each token's spelling: its kind's mark, unless it is a word, and then its characters."""
    offsets = np.zeros(len(tokens) + 1, np.int64)
    for term, token in enumerate(tokens):
        mark_length = 0 if token["kind"] == WORD else MARK_LENGTH
        offsets[term + 1] = offsets[term] + mark_length + token["length"]
    spellings = np.empty(offsets[-1], np.uint32)
    for term, token in enumerate(tokens):
        if token["kind"] != WORD:
            spellings[offsets[term]] = MARKS[token["kind"]]
            spellings[offsets[term] + 1] = COLON
        first = offsets[term + 1] - token["length"]
        for at in range(token["length"]):
            spellings[first + at] = codes[token["start"] + at]
    return Terms(spellings, offsets)
