"""Voting by meaning, on the vectors of a pretrained encoder.

Decisions by the vectors join those by the terms, and the neighbours are the training texts
with the nearest vectors. They are documents of the voter's index, under the same numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from textknn.encoder import Encoder
from textknn.features.rows import Rows, chunks
from textknn.knn.dense_svm import fit_dense_svm
from textknn.knn.label_sets import membership
from textknn.knn.metric import ClassScores
from textknn.knn.search import Neighbours
from textknn.knn.vote import as_shares
from textknn.knn.voter import Voter, Votes

# A decision by meaning is mostly an SVM's. The rest is a poll of the nearest texts, in which each
# counts by exp(POLL_STEEPNESS * its cosine).
POLL_SHARE, POLL_SIZE, POLL_STEEPNESS = 0.2, 20, 10.0
# A cosine is raised to this power, which makes it as high as that of terms for texts as alike.
SIMILARITY_POWER = 2.0
BONUS_STEEPNESS, BONUS_WEIGHT = 12.0, 0.6
MOST_CELLS = 1 << 22  # Of a table of queries by documents.
TINY = 1e-6  # Keeps a divisor from being 0.


class Encoded(NamedTuple):
    """The vectors of some texts, in the order of their hashes."""

    hashes: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of_table(cls, texts: pa.Table, encoder: Encoder) -> "Encoded":
        """Of a table's `text`. It is encoded unless the table has its `vector`."""
        hashes = texts["text_hash"].to_numpy()
        order = np.argsort(hashes)
        return cls(hashes[order], encoder.vectors_of(texts)[order])

    def among(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places in `hashes` of the texts that have a vector, and their vectors."""
        places = np.flatnonzero(np.isin(hashes, self.hashes))
        return places, self.vectors[np.searchsorted(self.hashes, hashes[places])]


@dataclass(frozen=True)
class Meaning:
    """Its fields are saved under their own names, and are arrays or numbers."""

    centre: np.ndarray
    spread: np.ndarray
    """The mean and the standard deviation of each dimension, which standardise a vector."""
    coefficients: np.ndarray
    """The SVM's on the vectors, dimension by class."""
    biases: np.ndarray
    documents: np.ndarray
    """The numbers in the index of the texts that have a vector."""
    directions: np.ndarray
    """Their standardised vectors, scaled to length 1, in float16."""
    corrected: np.ndarray
    """Whether each came with a correction. It then has the full bonus, whatever its class."""
    share: float
    """The share of a decision that is by meaning. The rest is by the terms."""
    poll_share: float
    poll_size: int
    poll_steepness: float
    similarity_power: float
    bonus_steepness: float
    bonus_weight: float

    @classmethod
    def fit(cls, voter: Voter, encoded: Encoded, open_classes: Rows | None = None) -> Self:
        """From those of the voter's texts that have a vector. It decides by meaning alone.

        `open_classes` are as in a TrainingSet.
        """
        documents, vectors = encoded.among(voter.index.hashes)
        centre, spread = vectors.mean(axis=0), vectors.std(axis=0) + TINY
        standardised = (vectors - centre) / spread
        labels = voter.index.labels[documents]
        own = membership(voter.label_sets, labels, voter.classes)
        left_open = np.zeros_like(own)
        if open_classes is not None:
            left_open = membership(open_classes, labels, voter.classes)
        return cls(
            centre,
            spread,
            *fit_dense_svm(standardised, own, left_open),
            documents=documents,
            directions=_directions(standardised).astype(np.float16),
            corrected=np.zeros(len(documents), bool),
            share=1.0,
            poll_share=POLL_SHARE,
            poll_size=POLL_SIZE,
            poll_steepness=POLL_STEEPNESS,
            similarity_power=SIMILARITY_POWER,
            bonus_steepness=BONUS_STEEPNESS,
            bonus_weight=BONUS_WEIGHT,
        )

    def decisions(self, voter: Voter, vectors: np.ndarray) -> np.ndarray:
        """By meaning alone, query by class. Like those by the terms, they aim at 1 or -1."""
        decisions = np.empty((len(vectors), len(self.biases)), np.float32)
        for span, cosines in self._cosines(vectors):
            decisions[span] = self._decisions(voter, vectors[span], cosines)
        return decisions

    def votes(self, voter: Voter, by_terms: Votes, vectors: np.ndarray) -> Votes:
        """The votes on queries that have these vectors, in place of the votes `by_terms`."""
        assert by_terms.scores is not None
        decisions = (1 - self.share) * by_terms.scores.decisions
        found = Neighbours.none(*by_terms.found.numbers.shape)
        for span, cosines in self._cosines(vectors):
            decisions[span] += self.share * self._decisions(voter, vectors[span], cosines)
            bonus = voter.bonus(self._scores(decisions[span]), len(cosines))
            nearest = self._search(voter, cosines, bonus, found.numbers.shape[1])
            for whole, part in zip(found, nearest, strict=True):
                whole[span, : part.shape[1]] = part
        return Votes(by_terms.vectors, found, voter.shares(found), self._scores(decisions))

    def _scores(self, decisions: np.ndarray) -> ClassScores:
        return ClassScores.of(decisions, self.bonus_steepness, self.bonus_weight)

    def _cosines(self, vectors: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Some of the queries at a time, with their cosines, query by document."""
        queries = _directions(self._standardised(vectors))
        for span in chunks(len(queries), max(1, MOST_CELLS // max(len(self.documents), 1))):
            yield span, queries[span] @ self._wide_directions.T

    def _decisions(self, voter: Voter, vectors: np.ndarray, cosines: np.ndarray) -> np.ndarray:
        """The SVM's decisions, blended with the poll, whose shares are stretched from -1 to 1."""
        cosines = np.where(voter.index.alive[self.documents], cosines, -np.inf)
        nearest = _highest(cosines, self.poll_size)
        weights = as_shares(np.exp(self.poll_steepness * np.take_along_axis(cosines, nearest, 1)))
        labels = voter.index.labels[self.documents[nearest]].ravel()
        own = membership(voter.label_sets, labels, voter.classes)
        shares = np.einsum("qn,qnc->qc", weights, own.reshape(*nearest.shape, voter.classes))
        # A class that came with a correction has no decision.
        poll = 2 * shares[:, : len(self.biases)] - 1
        svm = self._standardised(vectors) @ self.coefficients + self.biases
        return np.asarray((1 - self.poll_share) * svm + self.poll_share * poll)

    def _search(self, voter: Voter, cosines: np.ndarray, bonus: np.ndarray, k: int) -> Neighbours:
        """Up to k documents for each query, by similarity plus the bonus of their label."""
        index = voter.index
        similarities = np.maximum(cosines, 0) ** self.similarity_power
        bonuses = np.where(
            self.corrected, self.bonus_weight, bonus[:, index.labels[self.documents]]
        )
        scores = np.where(index.alive[self.documents], similarities + bonuses, 0)
        best = _highest(scores, k)
        best_scores = np.take_along_axis(scores, best, axis=1)
        return Neighbours(
            np.where(best_scores > 0, self.documents[best], -1),
            best_scores,
            np.where(best_scores > 0, np.take_along_axis(similarities, best, axis=1), 0),
        )

    @cached_property
    def _wide_directions(self) -> np.ndarray:
        """In float32, for which there are fast products."""
        return self.directions.astype(np.float32)

    def _standardised(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray((vectors - self.centre) / self.spread)

    def with_corrections(self, documents: np.ndarray, vectors: np.ndarray) -> Self:
        """With these documents of the index as neighbours too."""
        directions = _directions(self._standardised(vectors)).astype(np.float16)
        return replace(
            self,
            documents=np.append(self.documents, documents),
            directions=np.concatenate([self.directions, directions]),
            corrected=np.append(self.corrected, np.ones(len(documents), bool)),
        )

    def only(self, kept: np.ndarray) -> Self:
        """With only the vectors of the index's documents where `kept` is True."""
        own = kept[self.documents]
        return replace(
            self,
            documents=self.documents[own],
            directions=self.directions[own],
            corrected=self.corrected[own],
        )


def _highest(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k highest scores, the highest first."""
    if k >= scores.shape[1]:
        return np.argsort(-scores, axis=1, kind="stable")
    columns = np.argpartition(-scores, k, axis=1)[:, :k]
    order = np.lexsort((columns, -np.take_along_axis(scores, columns, axis=1)), axis=1)
    return np.take_along_axis(columns, order, axis=1)


def _directions(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + TINY))
