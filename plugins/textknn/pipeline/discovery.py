"""New-word discovery over a dataset of texts.

Either ranking of `candidates` proposes a shortlist. One pass then counts it over the whole corpus,
and the rules are applied to those exact counts. The last passes fetch examples of the words that
remain, and of the removals. Each pass masks personal numbers before it counts or shows anything.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.base import Dataset, empty
from textknn.newwords import contexts
from textknn.newwords.frequencies import frequencies_for
from textknn.newwords.grams import from_words, whole_spans
from textknn.newwords.occurrences import Shortlist, count_occurrences
from textknn.newwords.ranking import Ranked
from textknn.newwords.removals import JOINS, apart_from
from textknn.newwords.rules import PASSES, explained, explained_removal
from textknn.newwords.statistics import statistics_of
from textknn.newwords.tally import COUNTS
from textknn.newwords.verdicts import is_candidate, judged, shortlisted
from textknn.pipeline.candidates import above_thresholds, described_sample, learned
from textknn.settings.discovery import DiscoverySettings
from textknn.text import lexicon
from textknn.text.codes import decode
from textknn.text.dictionary import Words
from textknn.text.folding import fold, fold_strings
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
REMOVALS = WORDS.insert(1, pa.field("rule", pa.string()))
TOKENS = pa.schema([("tokens", pa.int64()), ("changed", pa.int64())])

# The least count of a word under plain thresholds, unless the settings give one.
PLAIN_MIN_COUNT = 6


@dataclass(frozen=True)
class Discovery:
    """What discovery found, and what it passed over."""

    words: pa.Table
    """The new words, best first."""
    dropped: pa.Table
    """The shortlisted candidates that a rule dropped."""
    removals: pa.Table
    """What jieba's HMM joins wrongly, the most often joined first."""
    min_count: int
    """The count below which a candidate was rare."""

    @property
    def dictionary(self) -> dict[str, int | None]:
        """Each new word's frequency and then each removal's 0, for `Segmenter` or `train`."""
        return {
            word: frequency
            for table in (self.words, self.removals)
            for word, frequency in zip(
                table["word"].to_pylist(), table["frequency"].to_pylist(), strict=True
            )
        }

    def overruled_by(self, own: Words) -> dict[str, int | None]:
        """The `dictionary` without any spelling of a user's own entries, and then those.

        They come last, as a word with no frequency gets just enough to beat the entries before it.
        """
        found, taken = self.dictionary, set(fold_strings(own))
        spellings = zip(found, fold_strings(found), strict=True)
        return {word: found[word] for word, folded in spellings if folded not in taken} | dict(own)

    def why(self, word: str) -> str:
        """What became of a word, in a sentence. Failing its own spelling, any other is taken."""
        for spelled in (list, fold_strings):
            for table in (self.words, self.removals, self.dropped):
                wanted, *listed = spelled([word, *table["word"].to_pylist()])
                if wanted in listed:
                    place = listed.index(wanted)
                    row = table.slice(place, 1).to_pylist()[0]
                    is_removal = table is self.removals
                    return explained_removal(row) if is_removal else explained(row, place + 1)
        return f"{word}: not among the best candidates. Ask about it with `why` to have it counted."


def discover_words(
    texts: Dataset, settings: DiscoverySettings, base: Words | None = None, ask: Sequence[str] = ()
) -> Discovery:
    """The words of `texts` that `base` lacks. Every word in `ask` is in one of the tables."""
    texts = texts.select("text_hash", "text")
    dictionary = Segmenter(base=base, folded=True)
    if settings.ranking == "learned":
        described = described_sample(texts, settings, dictionary)
        ranked, joins = learned(described, beyond_cutoff=settings.top is not None)
        min_count = settings.min_word_count or described.min_uses
        del described
    else:
        min_count = settings.min_word_count or PLAIN_MIN_COUNT
        ranked, joins = above_thresholds(texts, min_count, settings.min_cohesion), empty(JOINS)

    judged_words = _judged(texts, ranked, ask, settings, min_count, dictionary)
    is_new = pc.equal(judged_words["rule"], PASSES)
    words = judged_words.filter(is_new)
    joins = apart_from(joins, words["word"].to_pylist())
    is_removed = pc.is_in(judged_words["word"], joins["word"].combine_chunks())
    dropped = judged_words.filter(pc.invert(pc.or_(is_new, is_removed)))

    limit = settings.word_contexts
    additions = {
        "frequency": frequencies_for(words["word"].to_pylist(), base),
        "contexts": _contexts(texts, words, limit),
    }
    removals = {
        "frequency": np.zeros(joins.num_rows, np.int64),
        "contexts": _contexts(texts, joins, limit, as_cut_by=dictionary),
    }
    log.info("Discovered %s new words and %s wrong joins", f"{len(words):,}", f"{len(joins):,}")
    return Discovery(
        _completed(words, additions, WORDS),
        dropped,
        _completed(joins, removals, REMOVALS),
        min_count,
    )


def asked_about(
    texts: Dataset,
    settings: DiscoverySettings,
    found: pa.Table,
    words: Sequence[str],
    min_count: int,
    base: Words | None = None,
) -> pa.Table:
    """Why each of `words` is not among the new words that were `found`, as DROPPED, in one pass."""
    grams = from_words(list(filter(is_candidate, found["word"].to_pylist())))
    ranked = Ranked.without_network(grams, np.ones(len(grams)), np.ones(len(grams), bool))
    texts, dictionary = texts.select("text_hash", "text"), Segmenter(base=base, folded=True)
    table = _judged(texts, ranked, words, settings, min_count, dictionary)
    return table.filter(pc.is_in(table["word"], pa.array(words, pa.string())))


def _judged(
    texts: Dataset,
    ranked: Ranked,
    ask: Sequence[str],
    settings: DiscoverySettings,
    min_count: int,
    dictionary: Segmenter,
) -> pa.Table:
    """The best candidates and the words in `ask`, counted over the corpus, with their verdicts."""
    listed = shortlisted(ranked, settings.top, ask, dictionary)
    shortlist = Shortlist.of(listed.ranked.grams, dictionary.base_entries())
    counts = texts.map(count_occurrences, COUNTS, shortlist).sum_by("key").collect()
    pa.default_memory_pool().release_unused()  # Lowers the peak of memory.
    statistics = statistics_of(shortlist, counts)
    verdicts = judged(listed, statistics, settings, min_count)
    columns = {"word": listed.words, "rule": verdicts, "score": listed.ranked.score}
    table = pa.table(columns | statistics._asdict(), schema=DROPPED)
    unfit = [{"word": word, "rule": "not a candidate"} for word in ask if not is_candidate(word)]
    return pa.concat_tables([table, pa.Table.from_pylist(unfit, DROPPED)])


def _completed(table: pa.Table, columns: dict[str, Any], schema: pa.Schema) -> pa.Table:
    """A table with some more columns, as `schema` lays them out."""
    return pa.table(
        dict(zip(table.column_names, table.columns, strict=True)) | columns, schema=schema
    )


def _contexts(
    texts: Dataset, words: pa.Table, limit: int, as_cut_by: Segmenter | None = None
) -> pa.Array:
    """Up to `limit` examples of each word: anywhere, or only where a segmenter makes it a token."""
    strings, nodes = lexicon.build(*whole_spans(from_words(words["word"].to_pylist())))
    examples = empty(contexts.EXAMPLES)
    if words.num_rows and limit:
        chances = np.zeros(strings.size)
        chances[nodes] = (limit + contexts.SPARE) / words["count"].to_numpy()
        drawn = texts.map(contexts.draw_examples, contexts.EXAMPLES, strings, chances, as_cut_by)
        examples = drawn.collect()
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
