"""The reasons for an answer: the classes in the running, the neighbours and the shared words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textknn import labels
from textknn.features.terms import WORD
from textknn.features.weighting import Vocabulary
from textknn.knn.confidence import DECIMALS
from textknn.knn.naming import Naming
from textknn.knn.voter import Voter, Votes
from textknn.text.hashing import BLANK
from textknn.text.personal import is_personal
from textknn.text.stopwords import stop_words

TOP_CLASSES = 3
NEIGHBOURS_SHOWN = 5
# Character runs are added only while fewer than RUNS_SHOWN words and runs are listed.
WORDS_SHOWN, RUNS_SHOWN = 8, 3


def top_classes(ranking: list[tuple[int, float]], classes: Sequence[str]) -> list[dict[str, Any]]:
    """A query's likeliest classes, by name."""
    return [{"label": classes[n], "confidence": round(chance, DECIMALS)} for n, chance in ranking]


def neighbours(
    votes: Votes,
    query: int,
    hidden_terms: np.ndarray | None,
    voter: Voter,
    vocabulary: Vocabulary,
    naming: Naming,
) -> list[dict[str, Any]]:
    """The most similar of the neighbours, each with its text similarity, without the bonus."""
    index = voter.index
    terms, weights = votes.vectors.row(query)
    if hidden_terms is not None:
        weights = np.where(np.isin(terms, hidden_terms), 0, weights)
    numbers, similarities = votes.found.numbers[query], votes.found.similarities[query]
    shown = np.argsort(-similarities, kind="stable")[:NEIGHBOURS_SHOWN]
    return [
        {
            "id": index.ids[number].as_py(),
            "text_hash": int(index.hashes[number]),
            "label": _shown_label(voter, naming, index.labels[number]),
            "similarity": round(min(float(similarity), 1.0), DECIMALS),
            "words": _shared_words(terms, weights * index.weights(number, terms), vocabulary),
        }
        for number, similarity in zip(numbers[shown].tolist(), similarities[shown], strict=True)
        # A centre has a blank hash if no text is known that could stand for it.
        if number >= 0 and index.hashes[number] != BLANK
    ]


def _shown_label(voter: Voter, naming: Naming, label: int) -> str:
    """A neighbour's label. It has one, as a text with only retired classes is never found."""
    return labels.shown(naming.label(voter.classes_of(label)) or "")


def _shared_words(terms: np.ndarray, products: np.ndarray, vocabulary: Vocabulary) -> list[str]:
    """Shared words by their part in the similarity. If there are few, character runs stand in."""
    kinds, informative, _ = vocabulary.traits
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
