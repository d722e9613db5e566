"""Texts as a model sees them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows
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
        known, unknown_words = analyzer.count_known(texts, vocabulary.table, vocabulary.size)
        known_terms = known.tally(vocabulary.traits.informative)
        words = known.total(vocabulary.informative_words) + unknown_words
        return cls(
            weighted=vocabulary.weighted(known),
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
    harmless, _ = analyzer.count_known(masked.take(changed), vocabulary.table, vocabulary.size)
    return {
        at: np.setdiff1d(weighted.row(at)[0], harmless.row(number)[0])
        for number, at in enumerate(changed)
    }
