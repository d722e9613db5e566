"""Voting by meaning, on the vectors of a pretrained encoder.

A ridge regression on the vectors joins the SVM's decisions, and the neighbours are the training
texts with the nearest vectors. They are documents of the voter's index, under the same numbers.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from textknn.encoder import Encoder
from textknn.features.rows import chunks
from textknn.knn.label_sets import membership
from textknn.knn.metric import ClassScores
from textknn.knn.search import Neighbours
from textknn.knn.voter import Voter, Votes

RIDGE_PER_DIMENSION = 1.3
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
    """The regression's, dimension by class."""
    biases: np.ndarray
    documents: np.ndarray
    """The numbers in the index of the texts that have a vector."""
    directions: np.ndarray
    """Their standardised vectors, scaled to length 1, in float16."""
    corrected: np.ndarray
    """Whether each came with a correction. It then has the full bonus, whatever its class."""
    share: float
    """The regression's share of a decision. The SVM has the rest."""
    similarity_power: float
    bonus_steepness: float
    bonus_weight: float

    @classmethod
    def fit(cls, voter: Voter, encoded: Encoded, share: float = 1.0) -> Self:
        """From those of the voter's texts that have a vector."""
        documents, vectors = encoded.among(voter.index.hashes)
        centre, spread = vectors.mean(axis=0), vectors.std(axis=0) + TINY
        standardised = (vectors - centre) / spread
        classes = membership(voter.label_sets, voter.index.labels[documents], voter.classes)
        return cls(
            centre,
            spread,
            *_ridge(standardised, classes),
            documents=documents,
            directions=_directions(standardised).astype(np.float16),
            corrected=np.zeros(len(documents), bool),
            share=share,
            similarity_power=SIMILARITY_POWER,
            bonus_steepness=BONUS_STEEPNESS,
            bonus_weight=BONUS_WEIGHT,
        )

    def decisions(self, vectors: np.ndarray) -> np.ndarray:
        """The regression's own, query by class. Like the SVM's, they aim at 1 or -1."""
        return np.asarray(self._standardised(vectors) @ self.coefficients + self.biases)

    def votes(self, voter: Voter, by_terms: Votes, vectors: np.ndarray) -> Votes:
        """The votes on queries that have these vectors, in place of the votes `by_terms`."""
        assert by_terms.scores is not None
        decisions = (1 - self.share) * by_terms.scores.decisions
        decisions += self.share * self.decisions(vectors)
        scores = ClassScores.of(decisions, self.bonus_steepness, self.bonus_weight)
        found = Neighbours.none(*by_terms.found.numbers.shape)
        queries, bonus = _directions(self._standardised(vectors)), voter.bonus(scores, len(vectors))
        for span in chunks(len(queries), max(1, MOST_CELLS // max(len(self.documents), 1))):
            nearest = self._search(voter, queries[span], bonus[span], found.numbers.shape[1])
            for whole, part in zip(found, nearest, strict=True):
                whole[span, : part.shape[1]] = part
        return Votes(by_terms.vectors, found, voter.shares(found), scores)

    def _search(self, voter: Voter, queries: np.ndarray, bonus: np.ndarray, k: int) -> Neighbours:
        """Up to k documents for each query, by similarity plus the bonus of their label."""
        index = voter.index
        similarities = np.maximum(queries @ self._wide_directions.T, 0) ** self.similarity_power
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


def _ridge(vectors: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and biases that best give 1 for a text's classes and -1 for the others.

    `classes` is text by class. Texts are weighted so that the classes count equally.
    """
    weights = (classes / np.maximum(classes.sum(axis=0), 1)).max(axis=1)
    weights = (weights / weights.mean()).astype(np.float32)
    targets = np.where(classes, np.float32(1), np.float32(-1))
    mean_vector, mean_target = weights @ vectors / len(weights), weights @ targets / len(weights)
    centred = vectors - mean_vector
    weighted = centred.T * weights
    dimensions = vectors.shape[1]
    gram = weighted @ centred + RIDGE_PER_DIMENSION * dimensions * np.eye(dimensions)
    coefficients = np.linalg.solve(gram, weighted @ (targets - mean_target)).astype(np.float32)
    return coefficients, mean_target - mean_vector @ coefficients
