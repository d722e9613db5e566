"""Approximate search, whose cost does not grow with the number of documents.

A query reads only its most telling terms, and of each term only the documents in which it weighs
most, its champion list. The documents that do best by those make a shortlist, whose similarities
are then worked out in full. So a neighbour can be missed, but no similarity is ever wrong.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from textknn.compiled import inner, kernel, prefetch
from textknn.features.rows import Rows, fetch_row
from textknn.features.weighting import heaviest
from textknn.knn.scoring import Documents, Neighbours, insert, rounded
from textknn.threads import in_background

# An exact search of this many texts is as fast as a quick one.
MOST_SEARCHED_EXACTLY = 5000
# Over the terms that are read: a document's dot product with the query, and how telling those are
# that it has.
SUMS = np.dtype([("product", np.float32), ("overlap", np.float32)])


@dataclass(frozen=True)
class Shortlisting:
    """How far a model searches. Its fields are saved under their own names."""

    champions: int
    """The length of a term's champion list."""
    rarity_power: float
    """A term is as telling as its weight, over the number of its documents to this power."""
    terms: int
    documents: int
    """How many of a query's terms a thorough search reads, and the length of its shortlist."""
    exact_up_to: int
    """With no more documents than this, a thorough search is exact instead."""
    quick_terms: int
    quick_documents: int
    """The terms and the shortlist of a quick search."""
    clear_lead: float
    """A quick search can settle a query whose best class leads all others by this much."""
    clear_share: float
    """It does, if that class then gets this share of the vote."""


SHORTLISTING = Shortlisting(
    champions=128,
    rarity_power=0.5,
    terms=96,
    documents=32,
    exact_up_to=20_000,
    quick_terms=12,
    quick_documents=3,
    clear_lead=0.5,
    clear_share=0.9,
)


class Effort(NamedTuple):
    """How many terms one search reads, and how many documents it shortlists."""

    terms: int
    documents: int

    @classmethod
    def of(cls, rules: Shortlisting, k: int, quick: bool) -> Self:
        if quick:
            return cls(rules.quick_terms, rules.quick_documents)
        return cls(rules.terms, max(rules.documents, k))


class Tables(NamedTuple):
    """A shard, arranged for this search."""

    champions: Rows
    """A row for each term, with documents as columns."""
    rarities: np.ndarray
    """Each term's factor for how telling it is. It is 0 if no document has the term."""
    vectors: Rows
    """A row for each document."""

    def search(
        self,
        queries: Rows,
        bonus: np.ndarray,
        effort: Effort,
        first: int,
        documents: Documents,
        found: Neighbours,
    ) -> None:
        """Merge the shard's best documents for each query into `found`. It starts at `first`."""
        telling = heaviest(queries, self.rarities, effort.terms)
        shortlists = Neighbours.none(queries.height, effort.documents)
        _shortlist(telling, bonus, self, first, documents, shortlists)
        _compare(queries, bonus, self, first, documents, shortlists.numbers, found)


class Arranged(NamedTuple):
    """A shard's tables, with all that they were made from."""

    shard: Rows
    alive: np.ndarray
    rules: Shortlisting
    tables: Tables

    @classmethod
    def of(cls, shard: Rows, alive: np.ndarray, rules: Shortlisting, last: Self | None) -> Self:
        """Whatever still holds of `last` is kept, so that a correction costs little.

        Hidden documents are left out of the lists, where they would take the places of champions.
        """
        last = last if last and last.shard is shard else None
        if last and last.rules == rules and np.array_equal(last.alive, alive):
            return last
        vectors = in_background(
            lambda: last.tables.vectors if last else shard.transposed(len(alive))
        )
        postings = shard if alive.all() else shard.only(alive)
        lengths = np.diff(postings.offsets).astype(np.float32)
        rarities = (lengths > 0) * np.maximum(lengths, 1) ** np.float32(-rules.rarity_power)
        champions = heaviest(postings, np.ones(len(alive), np.float32), rules.champions)
        return cls(shard, alive, rules, Tables(champions, rarities, vectors.result()))


@kernel
def _shortlist(
    telling: Rows,
    bonus: np.ndarray,
    tables: Tables,
    first: int,
    documents: Documents,
    shortlists: Neighbours,
) -> None:
    """Fill each query's shortlist with the best documents by partial product, plus their bonus.

    The document with the greatest overlap is always listed. It may be a near copy, which can win
    the vote whatever its class.
    """
    size = len(tables.vectors.offsets) - 1
    sums, touched = np.zeros(size, SUMS), np.empty(size + 1, np.uint32)
    labels = documents.labels[first:]
    for query in range(len(telling.offsets) - 1):
        count = _accumulate(telling, query, tables, sums, touched)
        nearest, best_overlap, least_score = -1, np.float32(0), 0.0
        for document in touched[:count]:
            number, own = first + document, sums[document]
            product, overlap = own["product"], own["overlap"]
            own["product"] = own["overlap"] = 0
            score = product + bonus[query, np.uint32(labels[document])]
            if (score >= least_score or overlap > best_overlap) and documents.alive[number]:
                insert(shortlists, query, documents.hashes, number, score, product)
                least_score = shortlists.scores[query, -1]
                if overlap > best_overlap:
                    nearest, best_overlap = number, overlap
        is_listed = False
        for number in shortlists.numbers[query]:
            is_listed |= number == nearest
        if not is_listed:
            shortlists.numbers[query, -1] = nearest


@inner
def _accumulate(
    telling: Rows, query: int, tables: Tables, sums: np.ndarray, touched: np.ndarray
) -> int:
    """Add to the sums of the champions of a query's terms, and list those in `touched`.

    Returns how many they are. A value in `telling` is a weight times the term's rarity.
    """
    offsets, posted_documents, posted_weights = tables.champions
    start, stop = telling.offsets[query], telling.offsets[query + 1]
    for at in range(start, stop):
        prefetch(posted_documents, offsets[telling.columns[at]])
        prefetch(posted_weights, offsets[telling.columns[at]])
    count = 0
    for at in range(start, stop):
        term, value = telling.columns[at], telling.values[at]
        if not value:
            continue
        weight = value / tables.rarities[term]
        for posting in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
            document = np.uint32(posted_documents[posting])
            # A document that is listed already is overwritten by the next, which saves a branch.
            touched[np.uint64(count)] = document
            count += sums[document]["overlap"] == 0
            sums[document]["product"] += weight * posted_weights[posting]
            sums[document]["overlap"] += value
    return count


@kernel
def _compare(
    queries: Rows,
    bonus: np.ndarray,
    tables: Tables,
    first: int,
    documents: Documents,
    shortlists: np.ndarray,
    found: Neighbours,
) -> None:
    """Insert each shortlisted document among its query's neighbours, by their whole dot product."""
    offsets, terms, values = tables.vectors
    weights = np.zeros(len(tables.rarities), np.float32)
    for query in range(len(shortlists)):
        if query + 1 < len(shortlists):
            _fetch(tables.vectors, shortlists[query + 1], first)
        own = range(queries.offsets[query], queries.offsets[query + 1])
        for at in own:
            weights[np.uint32(queries.columns[at])] = queries.values[at]
        for number in shortlists[query]:
            if number < 0:
                break
            start, stop = offsets[number - first], offsets[number - first + 1]
            similarity = np.float32(0)
            for at in range(np.uint64(start), np.uint64(stop)):
                similarity += values[at] * weights[np.uint32(terms[at])]
            class_bonus = bonus[query, documents.labels[number]]
            score = rounded(similarity, class_bonus, documents.precision)
            insert(found, query, documents.hashes, number, score, similarity)
        for at in own:
            weights[np.uint32(queries.columns[at])] = 0


@inner
def _fetch(vectors: Rows, shortlist: np.ndarray, first: int) -> None:
    """Start loading the vectors of a shortlist's documents from memory."""
    for number in shortlist:
        if number >= 0:
            fetch_row(vectors, number - first)
