"""How some texts spell a word. Discovery counts words as written, and people type any spelling."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.text.codes import decode, decode_strings, encode
from textknn.text.folding import fold, fold_strings
from textknn.text.lexicon import Matcher

SPELLINGS = pa.schema([("spelling", pa.string()), ("count", pa.int64())])


def as_written(texts: Dataset, words: Sequence[str]) -> list[str]:
    """Each word in the spelling that is commonest in the texts, or as given if they lack it."""
    if not any(words):
        return list(words)
    folded = fold_strings(words)
    codes, offsets = decode_strings([word for word in folded if word])
    matcher = Matcher.of(codes, offsets[:-1], offsets[1:])
    counts = texts.select("text").map(_count_spellings, SPELLINGS, matcher).sum_by("spelling")
    # The commonest comes last, and so stays.
    ordered = counts.collect().sort_by([("count", "ascending"), ("spelling", "ascending")])
    spellings = ordered["spelling"].to_pylist()
    commonest = dict(zip(fold_strings(spellings), spellings, strict=True))
    return [commonest.get(key, word) for key, word in zip(folded, words, strict=True)]


def _count_spellings(batch: pa.Table, words: Matcher) -> pa.Table:
    """How often a batch has each spelling of some folded words."""
    codes, offsets = decode(batch["text"])
    _, _, starts, stops = words.find(fold(codes), offsets).T
    lengths = stops - starts
    ends = np.concatenate([[0], np.cumsum(lengths)])
    positions = np.arange(ends[-1]) + np.repeat(starts - ends[:-1], lengths)
    counts = Counter(encode(codes[positions], ends).to_pylist())
    return pa.table([list(counts), list(counts.values())], schema=SPELLINGS)
