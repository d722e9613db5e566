"""Counting each text's terms straight from its code points, without making any strings."""

from typing import NamedTuple

import numpy as np

from textknn.compiled import AHEAD, inner, kernel, prefetch
from textknn.features.rows import Rows, blank_rows
from textknn.features.terms import (
    CHARACTERS,
    COLON,
    ENDING,
    MARK_LENGTH,
    MARKS,
    OPENING,
    WORD,
    Terms,
    key_of,
)
from textknn.text.hash_table import home_slot, slot_of, with_room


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
# A slot of the hash table: a term's key, its number, and the last entry of the matrix that has it.
SLOT = np.dtype([("key", np.int64), ("term", np.int32), ("last_entry", np.int32)])
# The table starts with a slot for every few possible tokens, up to a limit, and grows if need be.
TOKENS_PER_SLOT, USUAL_SLOTS = 3, 1 << 19


def count_terms(
    codes: np.ndarray, offsets: np.ndarray, word_ends: np.ndarray, rules: TermRules
) -> tuple[Rows, Terms]:
    """Each text's counts, and the terms that the columns stand for.

    `word_ends` is True at the last character of each word.
    """
    lengths = np.diff(offsets)
    most_tokens = lengths
    if rules.character_runs:
        body = lengths.clip(max=rules.head + rules.tail)
        edges = 2 * lengths.clip(max=rules.longest_edge)
        most_tokens = lengths + LONGEST_RUN * (body + edges)
    rows = blank_rows(most_tokens)
    table = np.zeros(min(USUAL_SLOTS, len(rows.columns) // TOKENS_PER_SLOT + 1), SLOT)
    first_tokens = _count(codes, offsets, word_ends, rules, table, rows)
    size = rows.offsets[-1]
    counts = Rows(rows.offsets, rows.columns[:size], rows.values[:size])
    return counts, _spelled(codes, first_tokens)


@kernel
def _count(
    codes: np.ndarray,
    offsets: np.ndarray,
    word_ends: np.ndarray,
    rules: TermRules,
    table: np.ndarray,
    rows: Rows,
) -> np.ndarray:
    """Fill `rows`, which have room for every token, with the count of each term in each text.

    Terms are numbered as they first occur. Returns the first token of each.
    """
    row_offsets, columns, counts = rows
    longest = 0
    for text in range(len(offsets) - 1):
        longest = max(longest, row_offsets[text + 1] - row_offsets[text])
    tokens, keys = np.empty(longest + 1, TOKEN), np.empty(longest, np.int64)
    first_tokens = np.empty(len(columns), TOKEN)
    entries = terms = 0
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        size = _list_words(codes, word_ends, start, stop, rules, tokens)
        if rules.character_runs:
            size = _list_runs(start, stop, rules, tokens, size)
        for at in range(size):
            keys[at] = _token_key(codes, tokens[at])
        table = with_room(table, terms + size)
        for at in range(size):
            prefetch(table, home_slot(table, keys[min(at + AHEAD, size - 1)]))
            slot = table[slot_of(table, keys[at])]
            if not slot["key"]:
                slot["key"], slot["term"], slot["last_entry"] = keys[at], terms, -1
                first_tokens[terms] = tokens[at]
                terms += 1
            if slot["last_entry"] >= row_offsets[text]:
                counts[slot["last_entry"]] += 1
            else:
                columns[entries], counts[entries] = slot["term"], 1
                slot["last_entry"] = entries
                entries += 1
        row_offsets[text + 1] = entries
    return first_tokens[:terms]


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
def _list_runs(start: int, stop: int, rules: TermRules, tokens: np.ndarray, size: int) -> int:
    """Append a text's runs of one and two characters to `size` tokens. Returns the new size."""
    length = stop - start
    tail_start = start if length <= rules.head + rules.tail else stop - rules.tail
    edge = min(max(length // rules.edge_divisor, rules.shortest_edge), rules.longest_edge, length)
    for first, last, kind in (
        (start, min(start + rules.head, tail_start), CHARACTERS),
        (tail_start, stop, CHARACTERS),
        (start, start + edge, OPENING),
        (stop - edge, stop, ENDING),
    ):
        for at in range(first, last):
            for run_length in range(1, min(LONGEST_RUN, last - at) + 1):
                _set_token(tokens[size], at, run_length, kind)
                size += 1
    return size


@inner
def _set_token(token: np.ndarray, start: int, length: int, kind: int) -> None:
    """Fill one TOKEN record."""
    token["start"], token["length"], token["kind"] = start, length, kind


@inner
def _token_key(codes: np.ndarray, token: np.ndarray) -> np.int64:
    """A hash of a token's kind and characters. The kind is shifted clear of any code point."""
    seed = np.int64(token["kind"]) << 32
    return key_of(seed, codes, token["start"], token["start"] + token["length"])  # type: ignore[arg-type]


@kernel
def _spelled(codes: np.ndarray, tokens: np.ndarray) -> Terms:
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
