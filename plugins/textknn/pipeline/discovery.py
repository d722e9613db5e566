"""New-word discovery over a dataset of texts.

Either ranking proposes a shortlist. One pass then counts it over the whole corpus, the rules are
applied to those exact counts, and a last pass fetches examples of the words that remain. Each pass
masks personal numbers before it counts or shows anything.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset, empty, sliced
from textknn.newwords import contexts, growth, sample
from textknn.newwords.characters import MAX_LENGTH
from textknn.newwords.features import describe
from textknn.newwords.frequencies import frequencies_for
from textknn.newwords.grams import from_words, whole_spans
from textknn.newwords.marking import marked
from textknn.newwords.occurrences import Shortlist, count_occurrences
from textknn.newwords.ranking import Ranked, rank
from textknn.newwords.rules import PASSES, explained
from textknn.newwords.statistics import statistics_of
from textknn.newwords.tally import COUNTS
from textknn.newwords.verdicts import is_candidate, judged, shortlisted
from textknn.settings.discovery import DiscoverySettings
from textknn.text import lexicon
from textknn.text.codes import decode
from textknn.text.dictionary import Words
from textknn.text.folding import fold
from textknn.text.segmenter import Segmenter

log = logging.getLogger(__name__)

_MEASURES = [
    ("count", pa.int64()),
    *((name, pa.float64()) for name in ("cohesion", "left_entropy", "right_entropy", "score")),
]
WORDS = pa.schema(
    [("word", pa.string()), ("frequency", pa.int64()), *_MEASURES, ("contexts", contexts.CONTEXTS)]
)
DROPPED = pa.schema([("word", pa.string()), ("rule", pa.string()), *_MEASURES])
CHARACTERS = pa.schema([("characters", pa.int64())])
TOKENS = pa.schema([("tokens", pa.int64()), ("changed", pa.int64())])

# The least count of a word under plain thresholds, unless the settings give one.
PLAIN_MIN_COUNT = 6
# Under the learned ranking it is this, plus one for each of these sizes that the corpus exceeds.
LEARNED_MIN_COUNT, LARGER_CORPUS_CHARACTERS = 3, (500_000, 2_000_000)
# Fewer uses in a sample say too little, however large a count in the corpus they stand for.
LEAST_SAMPLED_USES = 4


@dataclass(frozen=True)
class Discovery:
    """The new words, best first, and the shortlisted candidates that a rule dropped."""

    words: pa.Table
    dropped: pa.Table

    @property
    def dictionary(self) -> dict[str, int | None]:
        """Each new word's frequency, for `Segmenter`, `train` or `format_dictionary`."""
        words = self.words.select(["word", "frequency"]).to_pydict()
        return dict(zip(words["word"], words["frequency"], strict=True))

    def why(self, word: str) -> str:
        """What became of a word, in a sentence."""
        for table in (self.words, self.dropped):
            if word in (listed := table["word"].to_pylist()):
                row = listed.index(word)
                return explained(table.slice(row, 1).to_pylist()[0], row + 1)
        return f"{word}: not among the best candidates. Ask about it with `why` to have it counted."


def discover_words(
    texts: Dataset, settings: DiscoverySettings, base: Words | None = None, ask: Sequence[str] = ()
) -> Discovery:
    """The words of `texts` that `base` lacks. Every word in `ask` is in one of the two tables."""
    texts = texts.select("text_hash", "text")
    dictionary = Segmenter(base=base, folded=True)
    if settings.ranking == "learned":
        ranked, min_count = _learned(texts, settings, dictionary)
    else:
        min_count = settings.min_word_count or PLAIN_MIN_COUNT
        ranked = _above_thresholds(texts, min_count, settings.min_cohesion)

    listed = shortlisted(ranked, settings.top, ask, dictionary)
    shortlist = Shortlist.of(listed.ranked.grams, dictionary.base_entries())
    counts = texts.map(count_occurrences, COUNTS, shortlist).sum_by("key").collect()
    pa.default_memory_pool().release_unused()  # Lowers the peak of memory.
    statistics = statistics_of(shortlist, counts)
    verdicts = judged(listed, statistics, settings, min_count)

    columns = {"word": listed.words, "rule": verdicts, "score": listed.ranked.score}
    table = pa.table(columns | statistics._asdict(), schema=DROPPED)
    unfit = [{"word": word, "rule": "not a candidate"} for word in ask if not is_candidate(word)]
    dropped = pa.concat_tables(
        [table.filter(verdicts != PASSES), pa.Table.from_pylist(unfit, DROPPED)]
    )
    words = table.filter(verdicts == PASSES).to_pydict()
    words["frequency"] = frequencies_for(words["word"], base)
    words["contexts"] = _contexts(texts, words["word"], words["count"], settings.word_contexts)
    log.info("Discovered %s new words", f"{len(words['word']):,}")
    return Discovery(pa.table(words, schema=WORDS), dropped)


def _learned(
    texts: Dataset, settings: DiscoverySettings, dictionary: Segmenter
) -> tuple[Ranked, int]:
    """The candidates of a sample as the network ranks them, and the least count of a word."""
    characters = sum(texts.map(_characters, CHARACTERS).collect()["characters"].to_pylist())
    sizes_exceeded = sum(characters > size for size in LARGER_CORPUS_CHARACTERS)
    min_count = settings.min_word_count or LEARNED_MIN_COUNT + sizes_exceeded
    share = min(1.0, settings.sample_characters / max(characters, 1))
    sentences = texts.map(sample.sample_sentences, sample.SENTENCES, share).collect()
    segmented = marked(sliced([sample.without_repeats(sentences)]), dictionary)
    del sentences
    min_uses = max(min(min_count, LEAST_SAMPLED_USES), math.ceil(min_count * share))
    grams, features = describe(segmented, dictionary, min_uses)
    return rank(grams, features, share), min_count


def _characters(batch: pa.Table) -> pa.Table:
    """The total length of a batch's texts."""
    codes, _ = decode(batch["text"])
    return pa.table([[len(codes)]], schema=CHARACTERS)


def _above_thresholds(texts: Dataset, min_count: int, min_cohesion: float) -> Ranked:
    """The n-grams that are frequent and cohesive enough. It takes one pass for each length."""
    singles = texts.map(growth.count_characters, COUNTS).sum_by("key").collect()
    characters = int(singles["count"].to_numpy().sum())
    levels = [growth.grown(from_words([""]), 1, growth.frequent(singles, min_count))]
    for length in range(2, MAX_LENGTH + 1):
        shorter, _ = levels[-1]
        counts = texts.map(growth.count_longer, COUNTS, *growth.indexed(shorter)).sum_by("key")
        frequent = counts.map(growth.frequent, COUNTS, min_count).collect()
        levels.append(growth.grown(shorter, length, frequent))
    grams, totals = map(np.concatenate, zip(*levels, strict=True))
    return growth.cohesive(grams, totals, characters, min_cohesion)


def _contexts(texts: Dataset, words: list[str], counts: list[int], limit: int) -> pa.Array:
    """Up to `limit` examples of each word in use."""
    strings, nodes = lexicon.build(*whole_spans(from_words(words)))
    examples = empty(contexts.EXAMPLES)
    if words and limit:
        chances = np.zeros(strings.size)
        chances[nodes] = (limit + contexts.SPARE) / np.array(counts)
        examples = texts.map(contexts.draw_examples, contexts.EXAMPLES, strings, chances).collect()
    return contexts.best_examples(examples, nodes.tolist(), limit)


def changed_share(texts: Dataset, before: Words, after: Words) -> float:
    """The share of the tokens under one dictionary that the other cuts differently."""
    if before == after:
        return 0.0
    segmenters = (Segmenter(words, folded=True) for words in (before, after))
    totals = texts.select("text").map(_changed_tokens, TOKENS, *segmenters).collect().to_pydict()
    return sum(totals["changed"]) / max(sum(totals["tokens"]), 1)


def _changed_tokens(batch: pa.Table, before: Segmenter, after: Segmenter) -> pa.Table:
    """How many tokens `before` cuts a batch into, and how many of them `after` does not give."""
    codes, offsets = decode(batch["text"])
    codes = fold(codes)
    old, new = before.ends(codes, offsets), after.ends(codes, offsets)
    # Two ends that both have, with no other end of either between them, enclose an unchanged token.
    is_shared = np.concatenate([[True], (old & new)[old | new]])
    tokens, unchanged = np.count_nonzero(old), np.count_nonzero(is_shared[:-1] & is_shared[1:])
    return pa.table([[tokens], [tokens - unchanged]], schema=TOKENS)
