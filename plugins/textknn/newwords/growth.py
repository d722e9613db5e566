"""Every frequent n-gram of a corpus, grown a character at a time from frequent shorter ones.

While it is counted, an n-gram's key holds two numbers: the row of all but its last character among
the shorter n-grams, and that last character.
"""

import numpy as np
import pyarrow as pa

from textknn.newwords.characters import can_be_in_word
from textknn.newwords.grams import are_candidates, whole_spans
from textknn.newwords.masking import codes_to_count
from textknn.newwords.ranking import Ranked, plain_score
from textknn.newwords.splits import pieces_of
from textknn.newwords.tally import tallied
from textknn.text import lexicon
from textknn.text.codes import CODE_BITS
from textknn.text.lexicon import Lexicon


def count_characters(batch: pa.Table) -> pa.Table:
    """Count each character that can be in a word. It extends the empty n-gram, in row 0."""
    codes, _ = codes_to_count(batch)
    return tallied(_keys(np.zeros(1, np.int64), codes[can_be_in_word(codes)]))


def count_longer(batch: pa.Table, shorter: Lexicon, row_of_node: np.ndarray) -> pa.Table:
    """Count each n-gram that both starts and ends with a frequent one a character shorter."""
    codes, offsets = codes_to_count(batch)
    _, occurrences = lexicon.scan(shorter, codes, offsets, row_of_node >= 0)
    node, text, start, stop = occurrences.T
    overlaps_next = np.flatnonzero((np.diff(start) == 1) & (np.diff(text) == 0))
    return tallied(_keys(row_of_node[node[overlaps_next]], codes[stop[overlaps_next]]))


def frequent(counts: pa.Table, min_count: int) -> pa.Table:
    """The keys that were counted at least `min_count` times."""
    return counts.filter(counts["count"].to_numpy() >= min_count)


def indexed(grams: np.ndarray) -> tuple[Lexicon, np.ndarray]:
    """The lexicon of n-grams of one length, and each node's row among them, or -1."""
    shorter, nodes = lexicon.build(*whole_spans(grams))
    row_of_node = np.full(shorter.size, -1)
    row_of_node[nodes] = np.arange(len(grams))
    return shorter, row_of_node


def grown(shorter: np.ndarray, length: int, counts: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The n-grams of this length that the keys of `counts` stand for, and their counts."""
    ordered = counts.sort_by("key")
    rows, last_codes = _rows_and_codes(ordered["key"].to_numpy())
    grams = shorter[rows]
    grams[:, length - 1] = last_codes
    return grams, ordered["count"].to_numpy()


def cohesive(grams: np.ndarray, counts: np.ndarray, characters: int, threshold: float) -> Ranked:
    """The candidates above a cohesion threshold. `grams` holds all their pieces too."""
    pieces, splits = pieces_of(grams)
    counts_by_node = np.zeros(pieces.size, np.int64)
    counts_by_node[splits.whole] = counts
    cohesion, scp = splits.cohesion_and_scp(counts_by_node, characters)
    passed = (cohesion > threshold) & are_candidates(grams)
    return Ranked.without_network(grams, plain_score(counts, scp), passed).take(passed)


def _keys(rows: np.ndarray, last_codes: np.ndarray) -> np.ndarray:
    """The keys of the n-grams that add a character to these rows of the shorter ones."""
    return rows << CODE_BITS | last_codes


def _rows_and_codes(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `_keys`."""
    return np.divmod(keys, 1 << CODE_BITS)
