"""Counting a shortlist of candidates in a batch of texts, with what stands around each."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, int64, kernel
from textknn.newwords.characters import BOUNDARY, can_be_in_word, flag_table
from textknn.newwords.grams import whole_spans
from textknn.newwords.masking import BLANKED, codes_to_count
from textknn.newwords.observations import (
    ENOUGH_PASSAGES,
    INSIDE_KNOWN,
    LEFT_NEIGHBOUR,
    LEFT_PASSAGE,
    NO_PASSAGE,
    RIGHT_NEIGHBOUR,
    RIGHT_PASSAGE,
    observation,
    occurrence_keys,
)
from textknn.newwords.sample import extended_hash
from textknn.newwords.splits import Splits, split_spans
from textknn.newwords.tally import COUNTS, tallied
from textknn.text import lexicon
from textknn.text.dictionary import Entries
from textknn.text.lexicon import NODE, START, STOP, TEXT

# A passage is this many characters on one side of an occurrence, found among the nearest so many.
PASSAGE_LENGTH, PASSAGE_REACH = 8, 32
# An occurrence gives at most two neighbours, two passages, and INSIDE_KNOWN.
MOST_OBSERVATIONS = 5
ZERO, NINE = map(ord, "09")


class Shortlist(NamedTuple):
    """Candidates, their pieces, and the known words that hold one, in one lexicon."""

    strings: lexicon.Lexicon
    splits: Splits
    is_candidate: np.ndarray
    """By node."""
    is_known: np.ndarray
    """By node: it is a known word that holds a candidate."""

    @classmethod
    def of(cls, grams: np.ndarray, dictionary: Entries) -> Self:
        """The shortlist of these candidates."""
        found = lexicon.Matcher.of(*whole_spans(grams)).find(dictionary.codes, dictionary.offsets)
        holders = np.unique(found[:, TEXT])
        starts, stops = split_spans(grams)
        strings, nodes = lexicon.build(
            np.concatenate([grams.ravel(), dictionary.codes]),
            np.concatenate([starts.ravel(), dictionary.offsets[holders] + grams.size]),
            np.concatenate([stops.ravel(), dictionary.offsets[holders + 1] + grams.size]),
        )
        splits = Splits(nodes[: starts.size].reshape(starts.shape))
        holder_nodes = nodes[starts.size :]
        return cls(strings, splits, strings.mask_of(splits.whole), strings.mask_of(holder_nodes))


def count_occurrences(batch: pa.Table, shortlist: Shortlist) -> pa.Table:
    """A batch's counts, by the keys of `observations`."""
    codes, offsets = codes_to_count(batch)
    strings, _, is_candidate, is_known = shortlist
    counts, occurrences = lexicon.scan(strings, codes, offsets, is_candidate | is_known)
    # The root stands for N, the number of characters that can be in a word.
    counts[lexicon.ROOT] = np.count_nonzero(can_be_in_word(codes))
    nodes = np.flatnonzero(counts)
    totals = pa.table([occurrence_keys(nodes), counts[nodes]], schema=COUNTS)
    observed = _observe(codes, offsets, occurrences, is_candidate, is_known, flag_table())
    del codes, occurrences  # Lowers the peak of memory.
    return pa.concat_tables([totals, tallied(observed)])


@kernel
def _observe(
    codes: np.ndarray,
    offsets: np.ndarray,
    occurrences: np.ndarray,
    is_candidate: np.ndarray,
    is_known: np.ndarray,
    flag_table: np.ndarray,
) -> np.ndarray:
    """The keys of what surrounds each occurrence of a candidate among those of `lexicon.scan`."""
    keys = np.empty(MOST_OBSERVATIONS * len(occurrences), np.int64)
    left_passages = np.full((len(is_candidate), ENOUGH_PASSAGES), -1, np.int32)
    right_passages = left_passages.copy()
    size = 0
    known_until = 0  # The furthest stop of the known words so far.
    for row in range(len(occurrences)):
        node, text = int64(occurrences[row, NODE]), occurrences[row, TEXT]
        start, stop = int64(occurrences[row, START]), int64(occurrences[row, STOP])
        if is_candidate[node]:
            first, last = offsets[text], offsets[text + 1]
            left = _neighbour(codes[start - 1], flag_table) if start > first else BOUNDARY
            right = _neighbour(codes[stop], flag_table) if stop < last else BOUNDARY
            keys[size] = observation(node, int64(LEFT_NEIGHBOUR), left)
            keys[size + 1] = observation(node, int64(RIGHT_NEIGHBOUR), right)
            size += 2
            if known_until >= stop or _opens_known_word(occurrences, row, is_known):
                keys[size] = observation(node, int64(INSIDE_KNOWN), int64(0))
                size += 1
            for kind, seen, nearest, edge, step in (
                (LEFT_PASSAGE, left_passages, start - 1, first - 1, -1),
                (RIGHT_PASSAGE, right_passages, stop, last, 1),
            ):
                # Once a batch has shown enough different passages, the rest need not be sent.
                if seen[node, -1] < 0:
                    passage = _passage(codes, nearest, edge, step)
                    if _add_if_new(seen[node], passage):
                        keys[size] = observation(node, kind, passage)
                        size += 1
        if is_known[node]:
            known_until = max(known_until, stop)
    return keys[:size]


@inner
def _neighbour(code: int, flag_table: np.ndarray) -> int:
    """A character as a neighbour: itself if it can be in a word, and otherwise BOUNDARY."""
    return int64(code) if code < len(flag_table) and flag_table[code] else int64(BOUNDARY)


@inner
def _opens_known_word(occurrences: np.ndarray, row: int, is_known: np.ndarray) -> bool:
    """Whether a longer known word starts where this occurrence does. Such rows come next."""
    for longer in range(row + 1, len(occurrences)):
        if occurrences[longer, START] != occurrences[row, START]:
            break
        if is_known[occurrences[longer, NODE]]:
            return True
    return False


@inner
def _passage(codes: np.ndarray, start: int, edge: int, step: int) -> int:
    """A hash of the passage that runs from `start` towards the text's `edge`, or NO_PASSAGE.

    Digits and masked numbers are skipped, because adverts vary them. With no more than a full stop
    before the edge, there is no passage to compare.
    """
    digest, taken = int64(0), 0
    for at in range(start, start + step * min(abs(edge - start), PASSAGE_REACH), step):
        if not (ZERO <= codes[at] <= NINE or codes[at] == BLANKED):
            digest = extended_hash(digest, int64(codes[at]))
            taken += 1
            if taken == PASSAGE_LENGTH:
                break
    # The low bits of a product are poorly mixed.
    return (digest >> 40) % NO_PASSAGE if taken > 1 else NO_PASSAGE


@inner
def _add_if_new(seen: np.ndarray, passage: int) -> bool:
    """Put a passage in the first free place (-1) of `seen`, unless it is there. Says if it did.

    NO_PASSAGE is new each time.
    """
    for place in range(len(seen)):
        if seen[place] == passage and passage != NO_PASSAGE:
            break
        if seen[place] < 0:
            seen[place] = passage
            return True
    return False
