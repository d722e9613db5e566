"""A few examples of each word in use, chosen by hash so that any order of the texts gives them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textknn.newwords.masking import codes_to_show
from textknn.text import lexicon
from textknn.text.codes import encode
from textknn.text.folding import fold
from textknn.text.hash_table import MIXER
from textknn.text.segmenter import Segmenter

EXAMPLES = pa.schema(
    [("node", pa.int64()), ("draw", pa.float64()), ("text_hash", pa.int64()), ("text", pa.string())]
)
CONTEXTS = pa.list_(pa.struct([EXAMPLES.field("text_hash"), EXAMPLES.field("text")]))
MARGIN = 15  # The characters shown on each side of a word.
# Drawing this many more than are wanted leaves a word with none about once in a million.
SPARE = 12


def draw_examples(
    batch: pa.Table, words: lexicon.Lexicon, chances: np.ndarray, as_cut_by: Segmenter | None
) -> pa.Table:
    """A sample of the words' occurrences with their margins. `chances` is each node's rate.

    With a segmenter, only the occurrences that it cuts out as one token are taken.
    """
    codes, offsets = codes_to_show(batch)
    _, occurrences = lexicon.scan(words, codes, offsets, chances > 0)
    node, text, start, stop = occurrences.astype(np.int64).T
    hashes = batch["text_hash"].to_numpy()[text]
    draws = _draws(hashes, start - offsets[text])
    drawn = draws <= chances[node]
    if as_cut_by:
        ends = as_cut_by.ends(fold(codes), offsets)
        ends_before = np.cumsum(ends, dtype=np.int32) - ends
        # The last character of the batch ends a token, so position -1 serves for its first too.
        drawn &= ends[start - 1] & ends[stop - 1] & (ends_before[start] == ends_before[stop - 1])
    starts = np.maximum(start[drawn] - MARGIN, offsets[text[drawn]])
    stops = np.minimum(stop[drawn] + MARGIN, offsets[text[drawn] + 1])
    passages = _passages(codes, starts, stops)
    return pa.table([node[drawn], draws[drawn], hashes[drawn], passages], schema=EXAMPLES)


def best_examples(examples: pa.Table, nodes: Sequence[int], limit: int) -> pa.Array:
    """For each node, up to `limit` different passages: those with the lowest draws."""
    chosen: dict[int, dict[str, int]] = {node: {} for node in nodes}
    ordered = examples.sort_by([(name, "ascending") for name in EXAMPLES.names])
    for node, _, text_hash, text in zip(*ordered.to_pydict().values(), strict=True):
        if len(chosen[node]) < limit:
            chosen[node].setdefault(text, text_hash)
    return pa.array(
        [[(text_hash, text) for text, text_hash in chosen[node].items()] for node in nodes],
        CONTEXTS,
    )


def _draws(text_hashes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A pseudo-random number from 0 to 1 for each pair of a text and a position in it."""
    mixed = text_hashes.view(np.uint64) * MIXER + positions.view(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ mixed >> 32) * MIXER
    return mixed / 2.0**64


def _passages(codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> pa.Array:
    """The spans of `codes` as strings, with spaces for line breaks and other control characters."""
    lengths = stops - starts
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    passages = codes[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)]
    passages[passages < ord(" ")] = ord(" ")
    return encode(passages, offsets)
