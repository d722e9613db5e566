"""The reasons for an answer: the classes in the running, the neighbours and the shared words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textknn.features.terms import WORD
from textknn.features.weighting import Vocabulary
from textknn.knn.confidence import DECIMALS
from textknn.knn.search import Index
from textknn.knn.vote import as_shares
from textknn.knn.voter import Votes
from textknn.text.hashing import BLANK
from textknn.text.personal import is_personal
from textknn.text.stopwords import stop_words

TOP_CLASSES = 3
NEIGHBOURS_SHOWN = 5
# Character runs are added only while fewer than RUNS_SHOWN words and runs are listed.
WORDS_SHOWN, RUNS_SHOWN = 8, 3


def top_classes(
    votes: Votes, query: int, winner: int, confidence: float, classes: Sequence[str]
) -> list[dict[str, Any]]:
    """The winner, then the others, which share the chance that it is wrong."""
    support = votes.shares[query].copy()
    if votes.scores is not None:
        preferences = votes.scores.preferences[query]
        support[: len(preferences)] += preferences
    support[winner] = 0
    chances = np.minimum((1 - confidence) * as_shares(support), confidence)
    others = [n for n in np.argsort(-support, kind="stable")[: TOP_CLASSES - 1] if support[n]]
    return [
        {"label": classes[winner], "confidence": confidence},
        *({"label": classes[n], "confidence": round(float(chances[n]), DECIMALS)} for n in others),
    ]


def neighbours(
    votes: Votes,
    query: int,
    hidden_terms: np.ndarray | None,
    index: Index,
    vocabulary: Vocabulary,
    classes: Sequence[str],
) -> list[dict[str, Any]]:
    """The most similar of the neighbours, each with its text similarity, without the bonus."""
    terms, weights = votes.vectors.row(query)
    if hidden_terms is not None:
        weights = np.where(np.isin(terms, hidden_terms), 0, weights)
    numbers, similarities = votes.found.numbers[query], votes.found.similarities[query]
    shown = np.argsort(-similarities, kind="stable")[:NEIGHBOURS_SHOWN]
    return [
        {
            "id": index.ids[number].as_py(),
            "text_hash": int(index.hashes[number]),
            "label": classes[index.labels[number]],
            "similarity": round(min(float(similarity), 1.0), DECIMALS),
            "words": _shared_words(terms, weights * index.weights(number, terms), vocabulary),
        }
        for number, similarity in zip(numbers[shown].tolist(), similarities[shown], strict=True)
        # A centre has a blank hash if no text is known that could stand for it.
        if number >= 0 and index.hashes[number] != BLANK
    ]


def _shared_words(terms: np.ndarray, products: np.ndarray, vocabulary: Vocabulary) -> list[str]:
    """Shared words by their part in the similarity. If there are few, character runs stand in."""
    kinds, informative = vocabulary.traits
    shared = terms[np.argsort(-products, kind="stable")[: np.count_nonzero(products)]]
    shared = shared[informative[shared]]
    words_first = shared[np.argsort(kinds[shared] != WORD, kind="stable")]
    words: list[str] = []
    for term in words_first:
        is_word = kinds[term] == WORD
        if len(words) >= (WORDS_SHOWN if is_word else RUNS_SHOWN):
            break
        text = vocabulary.terms.text(term)
        if is_word:
            is_shown = not is_personal(text)
        else:
            is_shown = text.isalnum() and not any(text in word for word in words)
        if is_shown and (len(text) > 1 or text not in stop_words()):
            words.append(text)
    return words
