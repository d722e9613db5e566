"""Texts as a model sees them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows
from textknn.features.terms import WORD
from textknn.features.weighting import Vocabulary
from textknn.knn.confidence import DECIMALS
from textknn.text.personal import mask


class Queries(NamedTuple):
    weighted: Rows
    """The texts' TF-IDF rows."""
    has_content: np.ndarray
    """Whether each has an informative term."""
    has_evidence: np.ndarray
    """Whether each has one that the model knows."""
    unknown_share: np.ndarray
    """The share of each one's words that the model does not know."""

    @classmethod
    def of(
        cls, texts: pa.Array | pa.ChunkedArray, analyzer: Analyzer, vocabulary: Vocabulary
    ) -> "Queries":
        counts = analyzer.count(texts)
        columns = vocabulary.numbers(counts.terms)
        kinds, informative, _ = counts.terms.traits()
        is_known, is_word = columns >= 0, informative & (kinds == WORD)
        # One product counts, for each text, the terms that pass each of these three tests.
        tests = np.column_stack([informative & is_known, is_word & ~is_known, is_word])
        totals = counts.rows.dot(tests.astype(np.float32)).astype(np.float64)
        known_terms, unknown_words, words = totals.T
        return cls(
            weighted=vocabulary.weighted(counts.rows.renumbered(columns)),
            has_content=known_terms + words > 0,
            has_evidence=known_terms > 0,
            unknown_share=(unknown_words / np.maximum(words, 1)).round(DECIMALS),
        )


def personal_terms(
    texts: pa.Array, weighted: Rows, analyzer: Analyzer, vocabulary: Vocabulary
) -> dict[int, np.ndarray]:
    """For each text with personal numbers, the known terms that it has only from them.

    Only a model that does not mask has any. They include pieces, such as the 5678 of
    138-1234-5678, which cannot be told from other words once they are out of the text.
    """
    if analyzer.masking:
        return {}
    masked = mask(texts)
    pairs = zip(texts.to_pylist(), masked.to_pylist(), strict=True)
    changed = [at for at, (before, after) in enumerate(pairs) if before != after]
    if not changed:
        return {}
    harmless = vocabulary.known(analyzer.count(masked.take(changed)))
    return {
        at: np.setdiff1d(weighted.row(at)[0], harmless.row(number)[0])
        for number, at in enumerate(changed)
    }
