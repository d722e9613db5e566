"""A few examples of each word in use, chosen by hash so that any order of the texts gives them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textknn.text import lexicon
from textknn.text.codes import decode, encode
from textknn.text.hash_table import MIXER

EXAMPLES = pa.schema(
    [("node", pa.int64()), ("draw", pa.float64()), ("text_hash", pa.int64()), ("text", pa.string())]
)
CONTEXTS = pa.list_(pa.struct([EXAMPLES.field("text_hash"), EXAMPLES.field("text")]))
MARGIN = 15
# Drawing this many more than are wanted leaves a word with none about once in a million.
SPARE = 12


def draw_examples(batch: pa.Table, words: lexicon.Lexicon, chances: np.ndarray) -> pa.Table:
    """Each occurrence with its node's chance, and MARGIN characters on each side."""
    codes, offsets = decode(batch["text"])
    rows = lexicon.scan(words, codes, offsets, chances > 0)[1].astype(np.int64)
    hashes = batch["text_hash"].to_numpy()[rows[:, 1]]
    mixed = hashes.view(np.uint64) * MIXER + (rows[:, 2] - offsets[rows[:, 1]]).view(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ mixed >> 32) * MIXER
    draws = mixed / 2.0**64
    drawn = draws <= chances[rows[:, 0]]
    node, text, start, stop = rows[drawn].T
    start, stop = (
        np.maximum(start - MARGIN, offsets[text]),
        np.minimum(stop + MARGIN, offsets[text + 1]),
    )
    bounds = np.concatenate([[0], np.cumsum(stop - start)])
    passages = codes[np.arange(bounds[-1]) + np.repeat(start - bounds[:-1], stop - start)]
    passages[passages < ord(" ")] = ord(" ")
    return pa.table([node, draws[drawn], hashes[drawn], encode(passages, bounds)], schema=EXAMPLES)


def best_examples(examples: pa.Table, nodes: Sequence[int], limit: int) -> pa.Array:
    """For each node, up to `limit` different passages."""
    chosen: dict[int, dict[str, int]] = {node: {} for node in nodes}
    ordered = examples.sort_by([(name, "ascending") for name in EXAMPLES.names])
    for node, _, text_hash, text in zip(*ordered.to_pydict().values(), strict=True):
        if len(chosen[node]) < limit:
            chosen[node].setdefault(text, text_hash)
    return pa.array(
        [[(text_hash, text) for text, text_hash in chosen[node].items()] for node in nodes],
        CONTEXTS,
    )
