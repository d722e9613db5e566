"""Counting each text's terms: all of them for training, or those of a vocabulary for answering."""

import numpy as np

from textknn.compiled import AHEAD, int64, kernel, prefetch
from textknn.features.rows import Rows, blank_rows
from textknn.features.terms import Terms
from textknn.features.tokens import TOKEN, CutTexts, TermRules, list_tokens, most_tokens, spelled
from textknn.text.hash_table import home_slot, slot_from, slot_of, with_room

# A slot of the hash table: a term's key, its number, and the last entry of the matrix that has it.
SLOT = np.dtype([("key", np.int64), ("term", np.int32), ("last_entry", np.int32)])
# The table starts with a slot for every few possible tokens, up to a limit, and grows if need be.
TOKENS_PER_SLOT, USUAL_SLOTS = 3, 1 << 19


def count_terms(texts: CutTexts, rules: TermRules) -> tuple[Rows, Terms]:
    """Each text's counts, and the terms that the columns stand for."""
    room = most_tokens(texts, rules)
    rows = blank_rows(room)
    table = np.zeros(min(USUAL_SLOTS, len(rows.columns) // TOKENS_PER_SLOT + 1), SLOT)
    first_tokens = _count(texts, rules, room.max(initial=0), table, rows)
    return rows.part(slice(0, rows.height)), spelled(texts.codes, first_tokens)


def count_known(
    texts: CutTexts, rules: TermRules, table: np.ndarray, width: int
) -> tuple[Rows, Terms, np.ndarray]:
    """Each text's counts of the `width` terms that a `key_table` has, in their columns.

    Also returns each occurrence of a word that is not there, and the number of its text.
    """
    room = most_tokens(texts, rules)
    rows = blank_rows(room)
    unknown = _count_known(texts, rules, room.max(initial=0), table, width, rows)
    owners = np.searchsorted(texts.offsets, unknown["start"], "right") - 1
    return rows.part(slice(0, rows.height)), spelled(texts.codes, unknown), owners


@kernel
def _count(
    texts: CutTexts, rules: TermRules, longest: int, table: np.ndarray, rows: Rows
) -> np.ndarray:
    """Fill `rows`, which have room for every token, with the count of each term in each text.

    Terms are numbered as they first occur. Returns the first token of each. No text has more than
    `longest` tokens.
    """
    row_offsets, columns, counts = rows
    tokens, keys = np.empty(longest + 1, TOKEN), np.empty(longest, np.int64)
    first_tokens = np.empty(len(columns), TOKEN)
    entries = terms = 0
    for text in range(len(row_offsets) - 1):
        _, size = list_tokens(texts, text, rules, tokens, keys)
        table = with_room(table, terms + size)
        for at in range(min(AHEAD, size)):
            prefetch(table, home_slot(table, keys[at]))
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


@kernel
def _count_known(
    texts: CutTexts, rules: TermRules, longest: int, table: np.ndarray, width: int, rows: Rows
) -> np.ndarray:
    """Fill `rows` as `_count` does, with the terms of the table alone. Returns the other words."""
    row_offsets, columns, counts = rows
    tokens, keys = np.empty(longest + 1, TOKEN), np.empty(longest, np.int64)
    known, unknown = np.empty(longest + 1, np.uint32), np.empty(len(texts.codes) + 1, TOKEN)
    homes = np.empty(longest, np.uint32)
    # For each term, the place after its latest entry in the matrix.
    entry_ends = np.zeros(width, np.int32)
    entries = unknown_words = 0
    for text in range(len(row_offsets) - 1):
        words, size = list_tokens(texts, text, rules, tokens, keys)
        # Which terms are known or repeated is unpredictable, so neither loop branches on it. Each
        # writes to the next free place, and moves on only if that was right.
        found = 0
        for at in range(size):
            homes[at] = home_slot(table, keys[at])
            prefetch(table, int64(homes[at]))
        for at in range(size):
            slot = table[slot_from(table, keys[at], homes[at])]
            known[found] = slot["position"]
            found += slot["key"] != 0
            if at < words:
                unknown[unknown_words] = tokens[at]
                unknown_words += slot["key"] == 0
        for term in known[:found]:
            is_new = entry_ends[term] <= row_offsets[text]
            entry = np.uint32(entries if is_new else entry_ends[term] - 1)
            counts[entries] = 0
            columns[entry], entry_ends[term] = term, entry + 1
            counts[entry] += 1
            entries += is_new
        row_offsets[text + 1] = entries
    return unknown[:unknown_words]
