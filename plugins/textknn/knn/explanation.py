"""The reasons for an answer: the classes in the running, the neighbours and the shared words."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from textknn import labels
from textknn.features.rows import Rows, chunks
from textknn.features.terms import WORD
from textknn.features.weighting import Vocabulary
from textknn.knn.confidence import DECIMALS
from textknn.knn.naming import Naming
from textknn.knn.search import Index
from textknn.knn.voter import Voter, Votes
from textknn.text.hashing import BLANK
from textknn.text.personal import is_personal
from textknn.text.stopwords import stop_words

TOP_CLASSES = 3
NEIGHBOURS_SHOWN = 5
# Character runs are added only while fewer than RUNS_SHOWN words and runs are listed.
WORDS_SHOWN, RUNS_SHOWN = 8, 3
# So many pairs of a query and a neighbour are compared in one go, which bounds the memory.
PAIRS_AT_ONCE = 4096


class Spelling(NamedTuple):
    text: str
    is_word: bool


def top_classes(ranking: list[tuple[int, float]], classes: Sequence[str]) -> list[dict[str, Any]]:
    """A query's likeliest classes, by name."""
    return [{"label": classes[n], "confidence": round(chance, DECIMALS)} for n, chance in ranking]


def neighbours(
    votes: Votes,
    wanted: np.ndarray,
    hidden_terms: Mapping[int, np.ndarray],
    voter: Voter,
    vocabulary: Vocabulary,
    naming: Naming,
) -> list[list[dict[str, Any]]]:
    """Each query's most similar neighbours, each with its text similarity, without the bonus.

    A query has none where `wanted` is False. Its `hidden_terms` are never among its shared words.
    """
    index, found = voter.index, votes.found
    best = np.argsort(-found.similarities, axis=1, kind="stable")[:, :NEIGHBOURS_SHOWN]
    numbers = np.take_along_axis(found.numbers, best, axis=1)
    # A centre has a blank hash if no text is known that could stand for it.
    is_shown = wanted[:, None] & (numbers >= 0) & (index.hashes[numbers] != BLANK)
    queries, documents = is_shown.nonzero()[0], numbers[is_shown]
    similarities = np.take_along_axis(found.similarities, best, axis=1)[is_shown]

    vectors = _without(votes.vectors, hidden_terms)
    spelling = cache(partial(_spelling, vocabulary))
    shown_label = cache(partial(_shown_label, voter, naming))
    words = (
        _shared_words(map(spelling, terms))
        for span in chunks(len(queries), PAIRS_AT_ONCE)
        for terms in _shared_terms(vectors.take(queries[span]), documents[span], index, vocabulary)
    )
    listed: list[list[dict[str, Any]]] = [[] for _ in wanted]
    for query, record, text_hash, label, similarity, shared in zip(
        queries.tolist(),
        index.ids.take(documents).to_pylist(),
        index.hashes[documents].tolist(),
        index.labels[documents].tolist(),
        similarities.tolist(),
        words,
        strict=True,
    ):
        listed[query].append(
            {
                "id": record,
                "text_hash": text_hash,
                "label": shown_label(label),
                "similarity": round(min(similarity, 1.0), DECIMALS),
                "words": shared,
            }
        )
    return listed


def _shown_label(voter: Voter, naming: Naming, label: int) -> str:
    """A neighbour's label. It has one, as a text with only retired classes is never found."""
    return labels.shown(naming.label(voter.classes_of(label)) or "")


def _without(vectors: Rows, hidden_terms: Mapping[int, np.ndarray]) -> Rows:
    """With no weight on each row's hidden terms."""
    if hidden_terms:
        vectors = vectors._replace(values=vectors.values.copy())
    for query, hidden in hidden_terms.items():
        terms, weights = vectors.row(query)
        weights[np.isin(terms, hidden)] = 0
    return vectors


def _shared_terms(
    queries: Rows, documents: np.ndarray, index: Index, vocabulary: Vocabulary
) -> list[list[int]]:
    """The informative terms that each query shares with the document in the same place.

    Words come before character runs, and each kind goes by its part in the similarity.
    """
    kinds, informative, _ = vocabulary.traits
    products = queries.values * index.weights(documents, queries)
    entries = np.flatnonzero((products > 0) & informative[queries.columns])
    bounds = np.searchsorted(entries, queries.offsets)
    pairs, terms = np.repeat(np.arange(queries.height), np.diff(bounds)), queries.columns[entries]
    ordered = terms[np.lexsort((-products[entries], kinds[terms] != WORD, pairs))].tolist()
    return [ordered[start:stop] for start, stop in pairwise(bounds.tolist())]


def _spelling(vocabulary: Vocabulary, term: int) -> Spelling | None:
    """How a term is shown, or None if it never is."""
    text, is_word = vocabulary.terms.text(term), bool(vocabulary.traits.kinds[term] == WORD)
    is_fit = not is_personal(text) if is_word else text.isalnum()
    is_stop_character = len(text) == 1 and text in stop_words()
    return Spelling(text, is_word) if is_fit and not is_stop_character else None


def _shared_words(spellings: Iterable[Spelling | None]) -> list[str]:
    """The first of the shared words. If there are few, character runs stand in."""
    words: list[str] = []
    for text, is_word in filter(None, spellings):
        if len(words) >= (WORDS_SHOWN if is_word else RUNS_SHOWN):
            break
        if is_word or not any(text in word for word in words):
            words.append(text)
    return words
