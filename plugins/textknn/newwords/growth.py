"""Every frequent n-gram of a corpus, grown a character at a time from frequent shorter ones."""

import numpy as np
import pyarrow as pa

from textknn.newwords.characters import HAN, classes
from textknn.newwords.grams import cohesion, split_spans, tallied, whole_spans
from textknn.newwords.ranking import Ranked, plain_score
from textknn.text import lexicon
from textknn.text.codes import CODE_BITS, decode
from textknn.text.lexicon import Lexicon


def count_characters(batch: pa.Table) -> pa.Table:
    """How often each character that can be in a word occurs. Its key is its code point."""
    codes = decode(batch["text"])[0]
    return tallied(codes[classes().take(codes, mode="clip") > 0].astype(np.int64))


def count_longer(batch: pa.Table, shorter: Lexicon, rows: np.ndarray) -> pa.Table:
    """Count where two frequent grams overlap in all but a character, keyed as `grown` expects."""
    codes, offsets = decode(batch["text"])
    node, text, start, stop = lexicon.scan(shorter, codes, offsets, rows >= 0)[1].T
    first = np.flatnonzero((np.diff(start) == 1) & (np.diff(text) == 0))
    return tallied(rows[node[first]] << CODE_BITS | codes[stop[first]])


def frequent(batch: pa.Table, min_count: int) -> pa.Table:
    return batch.filter(batch["count"].to_numpy() >= min_count)


def indexed(grams: np.ndarray) -> tuple[Lexicon, np.ndarray]:
    """The lexicon of grams of one length, and each node's row among them, or -1."""
    shorter, nodes = lexicon.build(*whole_spans(grams))
    rows = np.full(shorter.size, -1)
    rows[nodes] = np.arange(len(grams))
    return shorter, rows


def grown(shorter: np.ndarray, length: int, counts: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The grams and counts of keys that hold a row of `shorter` and one more code point."""
    keys, totals = (column.to_numpy() for column in counts.sort_by("key").columns)
    grams = shorter[keys >> CODE_BITS]
    grams[:, length - 1] = keys & (1 << CODE_BITS) - 1
    return grams, totals


def cohesive(grams: np.ndarray, counts: np.ndarray, characters: int, threshold: float) -> Ranked:
    """The candidates above a cohesion threshold. `grams` holds all their pieces too."""
    pieces, nodes = lexicon.build(grams.ravel(), *split_spans(grams))
    totals = np.zeros(pieces.size, np.int64)
    totals[nodes[:, 0, -1]] = counts
    ratio, scp = cohesion(totals[nodes], nodes[:, 1] != 0, characters)
    passed = (ratio > threshold) & (grams[:, 1] != 0) & (classes()[grams] & HAN).any(axis=1)
    return Ranked(grams, plain_score(counts, scp), passed, passed, ~passed).take(passed)
