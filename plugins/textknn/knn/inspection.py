"""Looking into a model: the words behind each class, and training labels that look wrong."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from textknn.features.rows import chunks
from textknn.features.terms import WORD, Terms
from textknn.features.weighting import Vocabulary
from textknn.knn.confidence import DECIMALS
from textknn.knn.vote import Vote
from textknn.knn.voter import Voter
from textknn.threads import in_threads

SUSPECT_NEIGHBOURS = 10
SUSPECT_MARGIN = 0.5
# Checking every text against every other is quadratic, so a large corpus is sampled by hash.
SUSPECT_PAIRS = 4_000_000_000
SUSPECTS_PER_TASK = 1024


def top_words(
    voter: Voter, vocabulary: Vocabulary, count: int, masked: bool
) -> Iterator[list[tuple[str, float]]]:
    """For each class: by the metric's term scores, or by mean weight in it less that outside.

    If the training texts were not `masked`, no word in ASCII is given. Any could be a piece of a
    phone number or an address, such as 5678 or zhangsan.
    """
    kinds, informative = vocabulary.traits
    showable = informative & (kinds == WORD) & (np.diff(vocabulary.terms.offsets) > 1)
    if not masked:
        showable &= ~_has_ascii(vocabulary.terms)
    words = np.flatnonzero(showable)
    term_scores = voter.metric.term_scores()
    if term_scores is not None:
        scores = term_scores[words]
    else:
        means = _mean_weights(voter)[words]
        scores = means - (means.sum(axis=1, keepdims=True) - means) / (voter.classes - 1)
    for column in scores.T:
        best = np.argsort(-column, kind="stable")[:count]
        yield [
            (vocabulary.terms.text(words[at]), round(float(column[at]), DECIMALS))
            for at in best[column[best] > 0]
        ]


def _has_ascii(terms: Terms) -> np.ndarray:
    """Whether each term has an ASCII character."""
    return np.logical_or.reduceat(terms.codes <= ord("~"), terms.offsets[:-1])


def _mean_weights(voter: Voter) -> np.ndarray:
    """Each term's mean weight in the documents of each class, term by class."""
    index = voter.index
    sizes = np.bincount(index.labels, minlength=voter.classes)
    shares = np.diag(1 / np.maximum(sizes, 1)).astype(np.float32)
    parts = (shard.dot(shares[index.labels[span]]) for shard, span in index.spans())
    return np.asarray(sum(parts))


class Suspects(NamedTuple):
    """Documents whose neighbours vote for another class than their own, the likeliest first."""

    documents: np.ndarray
    suggested: np.ndarray
    margins: np.ndarray
    """The suggested class's share of the vote, less that of the document's own."""


def suspects(voter: Voter, limit: int) -> Suspects:
    """There is no class bonus here: the SVM has learned these very labels, right or wrong."""
    if voter.groups is not None:  # A centre is not a text, and has no label to get wrong.
        return Suspects(np.empty(0, int), np.empty(0, int), np.empty(0))
    index, vote = voter.index, Vote.of("weighted")
    checked = np.sort(np.argsort(index.hashes)[: SUSPECT_PAIRS // index.size])
    vectors = index.vectors(checked)

    def judge(span: slice) -> tuple[np.ndarray, np.ndarray]:
        documents = checked[span]
        found = index.search(vectors.part(span), SUSPECT_NEIGHBOURS + 1)
        others = np.where(found.numbers == documents[:, None], -1, found.numbers)
        shares = vote.shares(found._replace(numbers=others), index.labels, voter.classes)
        own_shares = shares[np.arange(len(documents)), index.labels[documents]]
        return shares.argmax(axis=1), shares.max(axis=1) - own_shares

    verdicts = in_threads(judge, chunks(len(checked), SUSPECTS_PER_TASK))
    suggested, margins = map(np.concatenate, zip(*verdicts, strict=True))
    order = np.lexsort((index.hashes[checked], -margins))
    order = order[(margins[order] >= SUSPECT_MARGIN) & index.alive[checked[order]]][:limit]
    return Suspects(checked[order], suggested[order], margins[order].round(DECIMALS))
