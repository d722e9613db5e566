"""A trained model: everything needed to get from a cleaned text to an answer."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.encoder import VECTOR, Encoder
from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows, chunks
from textknn.features.weighting import Vocabulary
from textknn.knn import explanation, inspection, overlay
from textknn.knn.answers import answer_schema, reasons
from textknn.knn.choosing import candidates, choose
from textknn.knn.corrections import Corrections, corrected
from textknn.knn.judging import Judged, verdicts_of
from textknn.knn.junk import Substance
from textknn.knn.levels import Tree
from textknn.knn.naming import Naming
from textknn.knn.queries import Queries, personal_terms
from textknn.knn.second_opinion import SecondOpinion
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.tuning import Tuning
from textknn.knn.verdicts import Verdicts
from textknn.knn.voter import Voter, Votes
from textknn.labels import SINGLE, LabelKind
from textknn.settings.training import AnswerSettings

# Queries are answered a slice at a time, so that no table with a row for each has more cells.
MOST_CELLS = 1 << 20
MOST_QUERIES = 1 << 14


@dataclass(frozen=True)
class Model:
    """Its parts hold every value that an answer depends on. None is read from a constant."""

    settings: Mapping[str, Any]
    """What it was trained with, under that release's names. It is only a record."""
    drop_lines: list[str]
    analyzer: Analyzer
    vocabulary: Vocabulary
    naming: Naming
    voter: Voter
    tuning: Tuning
    text_hashes: np.ndarray
    """Of every text that it was trained on."""
    kind: LabelKind = SINGLE
    corrections: Corrections = field(default_factory=dict)
    recipe: Mapping[str, Any] | None = None
    """How the training source was read, as JSON. The model only carries it, for the readers."""
    guessed_hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """Of the unlabelled texts that it learnt from."""
    second_opinion: SecondOpinion | None = None

    @property
    def encoder(self) -> Encoder | None:
        return self.second_opinion.encoder if self.second_opinion else None

    @property
    def classes(self) -> list[str]:
        """The classes that it can answer."""
        return self.naming.classes

    @cached_property
    def tree(self) -> Tree | None:
        """How the classes branch, if they are paths."""
        return Tree.of(self.classes, self.tuning.kinship) if self.kind.levels else None

    @property
    def method(self) -> str:
        """The name of the method that it was trained by."""
        return str(self.settings.get("method", self.voter.metric.name))

    @property
    def tuned(self) -> dict[str, Any]:
        """What tuning chose and measured, for people to read."""
        return {
            "k": self.tuning.k,
            "validation_texts": self.tuning.validation_texts,
            "validation_accuracy": self.tuning.validation_accuracy,
        }

    def answer(
        self,
        texts: pa.Array | pa.ChunkedArray,
        settings: AnswerSettings,
        vectors: pa.ChunkedArray | None = None,
    ) -> pa.Table:
        """A row in `answer_schema(settings, self.kind)` for each cleaned text.

        `vectors` has those that the encoder has already given, and is null for the other texts.
        """
        known = repeat(None) if vectors is None else self._slices(vectors)
        parts = zip(self._slices(texts), known, strict=False)
        batches = [
            self._answer(part, self._judged(part, own, settings.explain), settings)
            for part, own in parts
        ]
        return pa.Table.from_batches(batches, answer_schema(settings, self.kind))

    def chances(self, texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """The chance of each of `classes` for each cleaned text.

        With single labels a row sums to 1, and its greatest is the answer's. A text that gives
        nothing to go on has equal chances then, and with several labels it has none.
        """
        classes = len(self.classes)
        without_answer = 0 if self.kind.several else 1 / classes
        parts = [
            np.where(judged.answered[:, None], judged.verdicts.probabilities(), without_answer)
            for judged in map(self._judged, self._slices(texts))
        ]
        return np.concatenate([np.empty((0, classes)), *parts])

    def candidates(self, texts: pa.Array | pa.ChunkedArray) -> list[dict[str, float]]:
        """For each cleaned text, all that some `min_confidence` gives, with its confidence."""
        return [
            row
            for judged in map(self._judged, self._slices(texts))
            for row in candidates(judged.verdicts, judged.answered, self.classes, self.tree)
        ]

    def _slices(self, texts: pa.Array | pa.ChunkedArray) -> Iterator[pa.Array]:
        widest_table = max(self.voter.classes, self.voter.label_sets.height, self.tuning.k)
        size = min(MOST_QUERIES, max(1, MOST_CELLS // widest_table))
        return (texts[span] for span in chunks(len(texts), size))

    def wants_encoder(self, texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """Whether answering each cleaned text takes its vector."""
        if self.second_opinion is None or not len(texts):
            return np.zeros(len(texts), bool)
        sure = self.second_opinion.sure
        return np.concatenate([self._by_terms(part).in_doubt(sure) for part in self._slices(texts)])

    def _by_terms(self, texts: pa.Array) -> Judged:
        queries = Queries.of(texts, self.analyzer, self.vocabulary)
        wide = self.voter.votes(queries.weighted, max(self.tuning.k, explanation.NEIGHBOURS_SHOWN))
        verdicts = self._verdicts(wide, queries.weighted, self.tuning)
        return Judged(queries, wide, verdicts, queries.has_evidence & wide.has_neighbour)

    def _verdicts(self, wide: Votes, weighted: Rows, tuning: Tuning) -> Verdicts | SetVerdicts:
        substance = Substance.of(weighted, self.vocabulary)
        return verdicts_of(self.voter.narrowed(wide, tuning.k), substance, tuning)

    def _consult(self, second: SecondOpinion, judged: Judged, texts: pa.Table) -> None:
        """In place, judge the texts that are in doubt again, by their meaning."""
        doubted = np.flatnonzero(judged.in_doubt(second.sure))
        if len(doubted):
            vectors = second.encoder.vectors_of(texts.take(doubted))
            wide = second.meaning.votes(self.voter, judged.wide.take(doubted), vectors)
            weighted = judged.queries.weighted.take(doubted)
            judged.overrule(doubted, wide, self._verdicts(wide, weighted, second.tuning))

    def _judged(
        self, texts: pa.Array, vectors: pa.ChunkedArray | None = None, explain: bool = False
    ) -> Judged:
        judged = self._by_terms(texts)
        if explain:
            judged = judged._replace(wide=self.voter.thorough(judged.wide))
        if self.second_opinion:
            known = pa.nulls(len(texts), VECTOR.type) if vectors is None else vectors
            self._consult(
                self.second_opinion, judged, pa.table({"text": texts, VECTOR.name: known})
            )
        if self.corrections:
            judged = corrected(judged, texts, self.voter, self.corrections)
        if not self.naming.is_one_to_one:
            judged = judged._replace(verdicts=judged.verdicts.renamed(self.naming))
        return judged

    def _answer(self, texts: pa.Array, judged: Judged, settings: AnswerSettings) -> pa.RecordBatch:
        queries, wide, verdicts, answered = judged
        choice = choose(verdicts, answered, settings.min_confidence, self.classes, self.tree)
        columns = [
            choice.label,
            pa.array(choice.confidence, mask=~answered),
            reasons(queries.has_evidence, answered, choice.labelled),
            queries.unknown_share,
            *choice.lists,
        ]
        if settings.explain:
            rankings = verdicts.ranked(explanation.TOP_CLASSES)
            top_classes = [
                explanation.top_classes(ranking, self.classes) if is_answered else []
                for ranking, is_answered in zip(rankings, answered, strict=True)
            ]
            hidden = personal_terms(texts, queries.weighted, self.analyzer, self.vocabulary)
            neighbours = explanation.neighbours(
                wide, answered, hidden, self.voter, self.vocabulary, self.naming
            )
            columns += [top_classes, neighbours]
        return pa.record_batch(columns, schema=answer_schema(settings, self.kind))

    def renamed(self, mapping: Mapping[str, str | None]) -> "Model":
        """Answering under new names, with nothing fitted again.

        Classes that get the same name are merged, and one that gets None is retired. A class that
        is not in `mapping` keeps its name.
        """
        return overlay.renamed(self, mapping)

    def overlaid(self, added: pa.Table, removed: Sequence[int]) -> "Model":
        """With corrected texts as neighbours, and without erased ones, in the same metric.

        `added` has each corrected text's hash, id, text and label.
        """
        return overlay.overlaid(self, added, removed)

    def without(
        self,
        hashes: Sequence[int],
        terms: Collection[str],
        words: Collection[str],
        texts: pa.Table | None = None,
    ) -> "Model":
        """Without the texts that have these hashes, these terms, and these dictionary words.

        Rows and columns keep their places, emptied, so nothing has to be fitted again. `texts` has
        the `text_hash` and `text` of those texts. A centre is a sum, and keeps the share of any
        that is not given there.
        """
        return overlay.without(self, hashes, terms, words, texts)

    def top_features(self, count: int) -> dict[str, list[tuple[str, float]]]:
        """The words that speak most for each class."""
        masked = bool(self.analyzer.masking)
        return inspection.top_words(self.voter, self.vocabulary, self.naming, count, masked)

    def suspects(self, limit: int) -> pa.Table:
        """Training texts whose neighbours suggest another label, the likeliest first."""
        return inspection.suspects(self.voter, self.naming, limit)
