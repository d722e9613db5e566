"""The segmenter's dictionary as a trie of log frequencies, and the likeliest path through a text.

The trie is one array of nodes. The first DIRECT are the root's children, indexed by code point. The
rest are a hash table of edges, in which a node is the slot of the edge that leads to it. Most
searches fail, so a Bloom filter that fits in the processor's cache is asked before the table.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from textknn.compiled import inner, int64, kernel, prefetch
from textknn.text.alphabet import is_alphanumeric, parts_letters
from textknn.text.hash_table import hashed_below, slot_of
from textknn.text.lexicon import edge_key

NODE = np.dtype([("key", np.int64), ("log_frequency", np.float64)])
DIRECT = 0xA000  # Up to the end of the common Chinese characters.
FILTER_BITS = 1 << 22
ROOT, MISSING = 0, -1
# The log frequency of a node that is no word: it only leads to words, or has been removed.
PREFIX = -1e300
# In place of a frequency: just enough for the word to be cut out.
AUTOMATIC = -1


class Trie(NamedTuple):
    """The nodes, and the Bloom filter of the edges, with one bit set for each."""

    nodes: np.ndarray
    bloom: np.ndarray

    @classmethod
    def with_room_for(cls, characters: int) -> Self:
        """An empty trie for words of this total length. Each character adds a node at most."""
        spare = characters // 8 + 64
        nodes = np.zeros(DIRECT + characters + spare, NODE)
        nodes["log_frequency"][:DIRECT] = PREFIX
        return cls(nodes, np.zeros(FILTER_BITS // 8, np.uint8))


@inner
def _filter_bit(key: int) -> tuple[int, int]:
    """An edge's place in the Bloom filter: a byte, and the mask of a bit in it."""
    bit = hashed_below(FILTER_BITS, key)
    return bit >> 3, 1 << (bit & 7)


@inner
def _child(nodes: np.ndarray, bloom: np.ndarray, node: int, code: int) -> int:
    """The node of a string with one more character, or MISSING."""
    if node == ROOT and 0 < code < DIRECT:
        return code
    key = edge_key(node, code)
    byte, mask = _filter_bit(key)
    if not bloom[byte] & mask:
        return MISSING
    child = DIRECT + slot_of(nodes[DIRECT:], key)
    return child if nodes[child]["key"] else MISSING


@inner
def fetch_pair(trie: Trie, first: int, second: int) -> None:
    """Start loading the node of a string of two common characters from memory."""
    nodes, bloom = trie
    key = edge_key(int64(first), int64(second))
    prefetch(bloom, _filter_bit(key)[0])
    prefetch(nodes, DIRECT + hashed_below(len(nodes) - DIRECT, key))


@inner
def _added_child(nodes: np.ndarray, bloom: np.ndarray, node: int, code: int) -> int:
    """Like `_child`, but a missing node is added."""
    if node == ROOT and 0 < code < DIRECT:
        return code
    key = edge_key(node, code)
    child = DIRECT + slot_of(nodes[DIRECT:], key)
    if not nodes[child]["key"]:
        nodes[child]["key"] = key
        nodes[child]["log_frequency"] = PREFIX
        byte, mask = _filter_bit(key)
        bloom[byte] |= mask
    return child


@inner
def _node_of(trie: Trie, codes: np.ndarray, start: int, stop: int) -> int:
    """The node of `codes[start:stop]`, or MISSING."""
    nodes, bloom = trie
    node = int64(ROOT)
    for at in range(start, stop):
        node = _child(nodes, bloom, node, int64(codes[at]))
        if node == MISSING:
            break
    return node


@inner
def frequency_of(trie: Trie, codes: np.ndarray, start: int, stop: int) -> int:
    """The frequency of `codes[start:stop]`, or 0 if it is no word."""
    node = _node_of(trie, codes, start, stop)
    if node == MISSING:
        return 0
    log_frequency = trie.nodes[node]["log_frequency"]
    return round(math.exp(log_frequency)) if log_frequency >= 0 else 0


@kernel
def frequencies_of(
    trie: Trie, codes: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """The frequency of each span of `codes`, 0 if it is no word."""
    frequencies = np.empty(len(starts), np.int64)
    for span in range(len(starts)):
        frequencies[span] = frequency_of(trie, codes, starts[span], stops[span])
    return frequencies


@kernel
def node_mask(trie: Trie, codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """For every node, whether it is that of one of these spans of `codes`."""
    mask = np.zeros(len(trie.nodes), np.bool_)
    for span in range(len(starts)):
        node = _node_of(trie, codes, starts[span], stops[span])
        if node != MISSING:
            mask[node] = True
    return mask


@inner
def likeliest_path(
    trie: Trie,
    latin: np.ndarray,
    log_total: float,
    codes: np.ndarray,
    start: int,
    stop: int,
    scores: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Find the likeliest cut into words from each position of `codes[start:stop]` to its end.

        score(at) = max over words w that start there of
                    log frequency(w) - log total + score(at + length(w))

    Where no word starts, the character counts as one with the frequency 1. `scores` gets the score
    and `steps` the best word's length, both at `at - start`. Sums are taken in jieba's order, and
    the longer word wins a tie as it does there, so that the tokens are exactly jieba's.

    `latin` is empty, or a mask of nodes. Their words are passed over wherever they would start or
    end between two letters.
    """
    nodes, bloom = trie
    following = scores[stop - start] = 0.0
    for at in range(stop - 1, start - 1, -1):
        node = _child(nodes, bloom, int64(ROOT), int64(codes[at]))
        best, step = PREFIX, 1
        if node != MISSING:
            best = nodes[node]["log_frequency"] - log_total + following
            for last in range(at + 1, stop):
                node = _child(nodes, bloom, node, int64(codes[last]))
                if node == MISSING:
                    break
                if len(latin) and _breaks_letters(codes, at, last + 1, start, stop) and latin[node]:
                    continue
                score = nodes[node]["log_frequency"] - log_total + scores[last + 1 - start]
                step = last + 1 - at if score >= best else step
                best = max(score, best)
        if best <= PREFIX:
            best, step = following - log_total, 1
        following = scores[at - start] = best
        steps[at - start] = step


@inner
def _breaks_letters(codes: np.ndarray, first: int, end: int, start: int, stop: int) -> bool:
    """Whether `codes[first:end]` starts or ends inside a run of letters of `codes[start:stop]`."""
    return parts_letters(codes, first, start, stop) or parts_letters(codes, end, start, stop)


@kernel
def insert(
    trie: Trie,
    total: int,
    codes: np.ndarray,
    offsets: np.ndarray,
    frequencies: np.ndarray,
    may_lower: np.ndarray,
) -> int:
    """Add words in order, and return `total` plus their frequencies.

    A word that is there already keeps its frequency if that is higher, unless `may_lower` is set.
    """
    nodes, bloom = trie
    for word in range(len(frequencies)):
        frequency = frequencies[word]
        if frequency == AUTOMATIC:
            frequency = _suggested_frequency(trie, total, codes[offsets[word] : offsets[word + 1]])
        # Most removals are of strings that are no words. Nodes for them would slow every search.
        if frequency == 0 and not frequency_of(trie, codes, offsets[word], offsets[word + 1]):
            continue
        total += frequency
        node = int64(ROOT)
        for at in range(offsets[word], offsets[word + 1]):
            node = _added_child(nodes, bloom, node, int64(codes[at]))
        log_frequency = math.log(frequency) if frequency else PREFIX
        if may_lower[word] or log_frequency > nodes[node]["log_frequency"]:
            nodes[node]["log_frequency"] = log_frequency
    return total


@kernel
def _suggested_frequency(trie: Trie, total: int, word: np.ndarray) -> int:
    """jieba's `suggest_freq`: the least frequency at which a word beats its likeliest pieces.

    That is floor(total * the product of the pieces' probabilities) + 1, or the word's present
    frequency if that is higher. A run of lone letters and digits is one piece.
    """
    scores, steps = np.empty(len(word) + 1), np.empty(len(word), np.int32)
    start = int64(0)
    no_latin = np.zeros(0, np.bool_)
    likeliest_path(trie, no_latin, math.log(total), word, start, len(word), scores, steps)
    probability = 1.0
    while start < len(word):
        stop = start + steps[start]
        if steps[start] == 1 and is_alphanumeric(word[start]):
            while stop < len(word) and steps[stop] == 1 and is_alphanumeric(word[stop]):
                stop += 1
        probability *= max(frequency_of(trie, word, start, stop), 1) / total
        start = stop
    return max(int(probability * total) + 1, frequency_of(trie, word, int64(0), len(word)))
