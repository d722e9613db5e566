"""What is shown beside a rising word: its spelling, examples, and its counts in all the texts."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textknn.newwords.masking import codes_to_count, codes_to_show
from textknn.rising.counting import matcher_of, occurrences
from textknn.rising.sample import Sample, draws_of
from textknn.rising.search import Rise
from textknn.text.codes import text_of
from textknn.text.folding import fold
from textknn.text.lexicon import Matcher

# `word` is a position among the words that were counted. No label is written as "".
TALLY = pa.schema(
    [("word", pa.int64()), ("date", pa.date32()), ("label", pa.string()), ("texts", pa.int64())]
)
EXAMPLE = pa.struct(
    [("id", pa.string()), ("date", pa.date32()), ("text", pa.string()), ("text_hash", pa.int64())]
)
EXAMPLES = 3
TEXTS_FOR_SPELLING, KEPT_TEXTS = 25, 200
# An example shows this many characters before the word, and after it.
BEFORE, AFTER = 30, 50


class Shown(NamedTuple):
    spelling: str
    """As most texts write the word, where a folded 901路 may be ９０１路, and k12路 K12路."""
    examples: list[dict[str, Any]]
    """In EXAMPLE, each from another family, with personal numbers masked."""
    hashes: list[int]
    """Of up to KEPT_TEXTS texts that have it, the examples among them."""


def shown(rise: Rise, sample: Sample) -> Shown:
    """A word as a few of its texts have it. They are drawn by hash."""
    hashes = sample.rows.select(["text_hash"]).take(rise.texts)
    by_draw = np.argsort(draws_of(hashes), kind="stable")
    rows = sample.rows.take(rise.texts[by_draw[:TEXTS_FOR_SPELLING]])
    codes, offsets = codes_to_show(rows)
    found = occurrences(matcher_of([rise.word]), fold(codes), offsets)
    found = found.where(np.unique(found.texts, return_index=True)[1])
    spellings = Counter(text_of(codes[start : start + len(rise.word)]) for start in found.starts)

    examples = rows.select(EXAMPLE.names).take(found.texts[:EXAMPLES]).to_pylist()
    for example, text, start, stop in zip(examples, *found[1:], strict=False):
        example["text"] = _passage(codes[: offsets[text + 1]], offsets[text], start, stop)
    return Shown(
        spellings.most_common(1)[0][0],
        sorted(examples, key=lambda row: row["date"]),
        hashes["text_hash"].take(by_draw[:KEPT_TEXTS]).to_pylist(),
    )


def _passage(codes: np.ndarray, text_start: int, start: int, stop: int) -> str:
    """A span of the text with which `codes` end, with what stands round it, on one line."""
    first, last = max(start - BEFORE, text_start), stop + AFTER
    passage = " ".join(text_of(codes[first:last]).split())
    return f"{'…' if first > text_start else ''}{passage}{'…' if last < len(codes) else ''}"


def tally(batch: pa.Table, words: Matcher) -> pa.Table:
    """A row in TALLY for each word in each record, copies included, to be summed."""
    codes, offsets = codes_to_count(batch)
    found = occurrences(words, fold(codes), offsets)
    pairs = np.unique(found.texts.astype(np.int64) * len(words.nodes) + found.words)
    texts, numbers = np.divmod(pairs, len(words.nodes))
    dates, labels = batch["date"].take(texts), batch["label"].take(texts).fill_null("")
    return pa.table([numbers, dates, labels, np.ones(len(pairs), np.int64)], schema=TALLY)
