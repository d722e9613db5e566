"""Looking into a model: the words behind each class, and training labels that look wrong."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from textknn.features.rows import Rows, chunks
from textknn.features.terms import WORD, Terms
from textknn.features.weighting import Vocabulary
from textknn.knn import explanation
from textknn.knn.confidence import DECIMALS
from textknn.knn.label_sets import membership
from textknn.knn.naming import Naming
from textknn.knn.queries import Queries, personal_terms
from textknn.knn.vote import Vote
from textknn.knn.voter import Voter, Votes
from textknn.labels import label_of
from textknn.threads import in_threads

if TYPE_CHECKING:
    from textknn.knn.model import Model

SUSPECT_NEIGHBOURS = 10
SUSPECT_MARGIN = 0.5
# Checking every text against every other is quadratic, so a large corpus is sampled by hash.
SUSPECT_PAIRS = 4_000_000_000
SUSPECTS_PER_TASK = 1024
SUSPECTS = pa.schema(
    {"text_hash": pa.int64(), "label": pa.string(), "suggested": pa.string(), "score": pa.float64()}
)
MAJORITY = 0.5


def top_words(
    voter: Voter, vocabulary: Vocabulary, naming: Naming, count: int, masked: bool
) -> dict[str, list[tuple[str, float]]]:
    """For each class: by the metric's term scores, or by mean weight in it less that outside.

    If the training texts were not `masked`, no word in ASCII is given. Any could be a piece of a
    phone number or an address, such as 5678 or zhangsan.
    """
    kinds, informative, _ = vocabulary.traits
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
    # A class that came with a correction may have no scores, and then gets no list.
    scored = Naming(naming.names[: scores.shape[1]])
    if not scored.is_one_to_one:
        scores = scored.pooled(scores, np.maximum)
    lists = {}
    for name, column in zip(scored.classes, scores.T, strict=True):
        best = np.argsort(-column, kind="stable")[:count]
        lists[name] = [
            (vocabulary.terms.text(words[at]), round(float(column[at]), DECIMALS))
            for at in best[column[best] > 0]
        ]
    return lists


def _has_ascii(terms: Terms) -> np.ndarray:
    """Whether each term has an ASCII character."""
    return np.logical_or.reduceat(terms.codes <= ord("~"), terms.offsets[:-1])


def _mean_weights(voter: Voter) -> np.ndarray:
    """Each term's mean weight in the documents of each class, term by class."""
    index, sets = voter.index, voter.label_sets
    sizes = np.bincount(sets.take(index.labels).columns, minlength=voter.classes)
    shares = (1 / np.maximum(sizes, 1)).astype(np.float32)
    parts = (
        shard.dot(membership(sets, index.labels[span], voter.classes) * shares)
        for shard, span in index.spans()
    )
    return np.asarray(sum(parts))


def suspects(voter: Voter, naming: Naming, limit: int) -> pa.Table:
    """Documents whose neighbours vote for other classes than their own, in SUSPECTS.

    The likeliest come first.
    """
    if voter.groups is not None:  # A centre is not a text, and has no label to get wrong.
        return SUSPECTS.empty_table()
    index = voter.index
    checked = np.sort(np.argsort(index.hashes)[: SUSPECT_PAIRS // index.size])
    vectors = index.vectors(checked)

    def judge(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        documents = checked[span]
        shares = _neighbours_shares(voter, naming, documents, vectors.part(span))
        own = membership(voter.label_sets, index.labels[documents], voter.classes)
        margins = _margins(shares, naming.pooled(own, np.logical_or), voter.sets is not None)
        suggested = shares > MAJORITY
        suggested[np.arange(len(documents)), shares.argmax(axis=1)] = True
        doubted = (margins >= SUSPECT_MARGIN) & index.alive[documents]
        return documents[doubted], suggested[doubted], margins[doubted]

    verdicts = in_threads(judge, chunks(len(checked), SUSPECTS_PER_TASK))
    documents, suggested, margins = map(np.concatenate, zip(*verdicts, strict=True))
    order = np.lexsort((index.hashes[documents], -margins))[:limit]
    names = np.array(naming.classes, object)
    columns = [
        index.hashes[documents[order]],
        [naming.label(voter.classes_of(label)) for label in index.labels[documents[order]]],
        [label_of(names[row]) for row in suggested[order]],
        margins[order].round(DECIMALS),
    ]
    return pa.table(columns, schema=SUSPECTS)


def nearest_others(model: "Model", texts: pa.Table) -> list[list[dict[str, Any]]]:
    """For each `text`, its nearest neighbours but for itself, as an explanation shows them.

    They are those that make a label suspect, so the SVM has no say in which they are.
    """
    voter, bodies = model.voter, texts["text"].combine_chunks()
    weighted = Queries.of(bodies, model.analyzer, model.vocabulary).weighted
    vectors = voter.metric.embed(weighted)
    found = voter.index.search(vectors, explanation.NEIGHBOURS_SHOWN + 1)
    is_itself = voter.index.hashes[found.numbers] == texts["text_hash"].to_numpy()[:, None]
    others = found._replace(
        numbers=np.where(is_itself, -1, found.numbers),
        similarities=np.where(is_itself, 0, found.similarities),
    )
    votes = Votes(vectors, others, voter.shares(others), None)
    hidden = personal_terms(bodies, weighted, model.analyzer, model.vocabulary)
    every = np.ones(texts.num_rows, bool)
    return explanation.neighbours(votes, every, hidden, voter, model.vocabulary, model.naming)


def _neighbours_shares(
    voter: Voter, naming: Naming, documents: np.ndarray, vectors: Rows
) -> np.ndarray:
    """How the other documents vote on each of these, with a column for each name.

    There is no class bonus here: the SVM has learned these very labels, right or wrong.
    """
    found = voter.index.search(vectors, SUSPECT_NEIGHBOURS + 1)
    others = found._replace(
        numbers=np.where(found.numbers == documents[:, None], -1, found.numbers)
    )
    shares = replace(voter, vote=Vote.of("weighted")).shares(others)
    return np.minimum(naming.pooled(shares), 1)


def _margins(shares: np.ndarray, own: np.ndarray, several: bool) -> np.ndarray:
    """The greatest share of a class that a document lacks, less the least share of its own.

    In a set a class can also just be missing. Its margin is the vote for it, less that against.
    """
    foreign = np.where(own, 0, shares).max(axis=1)
    margins = foreign - np.where(own, shares, 1).min(axis=1)
    return np.asarray(np.maximum(margins, 2 * foreign - 1) if several else margins)
