"""A trained model: everything needed to get from a cleaned text to an answer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows, chunks
from textknn.features.terms import WORD
from textknn.features.weighting import Vocabulary
from textknn.knn import explanation, inspection
from textknn.knn.answers import answer_schema, reasons
from textknn.knn.confidence import DECIMALS, evidence
from textknn.knn.examples import Examples, vector_table
from textknn.knn.fitting import Tuning
from textknn.knn.search import Index
from textknn.knn.voter import Voter
from textknn.settings.training import AnswerSettings
from textknn.text.hashing import text_hashes
from textknn.text.personal import mask

# Queries are answered a slice at a time, so that no table with a row for each has more cells.
MOST_CELLS = 1 << 20
MOST_QUERIES = 1 << 14
NO_CORRECTION = -1


class Queries(NamedTuple):
    """Texts as a model sees them."""

    weighted: Rows
    """Their TF-IDF rows."""
    has_evidence: np.ndarray
    """Whether each has an informative term that the model knows."""
    unknown_share: np.ndarray
    """The share of each one's words that the model does not know."""


@dataclass(frozen=True)
class Model:
    """Its parts hold every value that an answer depends on. None is read from a constant."""

    settings: Mapping[str, Any]
    """What it was trained with, under that release's names. It is only a record."""
    drop_lines: list[str]
    analyzer: Analyzer
    vocabulary: Vocabulary
    classes: list[str]
    voter: Voter
    tuning: Tuning
    text_hashes: np.ndarray
    """Of every text that it was trained on."""
    corrections: dict[int, int] = field(default_factory=dict)
    """The class that a person gave to a text, by the text's hash."""
    recipe: Mapping[str, Any] | None = None
    """How the training source was read, as JSON. The model only carries it, for the readers."""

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

    def answer(self, texts: pa.Array | pa.ChunkedArray, settings: AnswerSettings) -> pa.Table:
        """A row in `answer_schema(settings)` for each cleaned text."""
        widest_table = max(len(self.classes), self.tuning.k)
        size = min(MOST_QUERIES, max(1, MOST_CELLS // widest_table))
        batches = [self._answer(texts[span], settings) for span in chunks(len(texts), size)]
        return pa.Table.from_batches(batches, answer_schema(settings))

    def _answer(self, texts: pa.Array, settings: AnswerSettings) -> pa.RecordBatch:
        queries = self._queries(texts)
        # An explanation shows the same number of neighbours however few of them vote.
        wide = self.voter.votes(queries.weighted, max(self.tuning.k, explanation.NEIGHBOURS_SHOWN))
        votes = self.voter.narrowed(wide, self.tuning.k)
        winners = votes.winners
        confidence = self.tuning.calibration.confidence(evidence(votes))
        answered = queries.has_evidence & votes.has_neighbour
        if self.corrections:
            hashes = text_hashes(texts).tolist()
            given = np.array([self.corrections.get(text, NO_CORRECTION) for text in hashes])
            corrected = given != NO_CORRECTION
            winners[corrected] = given[corrected]
            confidence[corrected] = 1
            answered |= corrected
        labelled = answered & (confidence >= settings.min_confidence)
        columns = [
            pa.array(self.classes).take(pa.array(winners, mask=~labelled)),
            pa.array(confidence, mask=~answered),
            reasons(queries.has_evidence, answered, labelled),
            queries.unknown_share,
        ]
        if settings.explain:
            top_classes: list[Any] = [[]] * len(texts)
            neighbours: list[Any] = [[]] * len(texts)
            hidden = self._personal_terms(texts, queries.weighted)
            for at in np.flatnonzero(answered).tolist():
                top_classes[at] = explanation.top_classes(
                    votes, at, winners[at], float(confidence[at]), self.classes
                )
                neighbours[at] = explanation.neighbours(
                    wide, at, hidden.get(at), self.voter.index, self.vocabulary, self.classes
                )
            columns += [top_classes, neighbours]
        return pa.record_batch(columns, schema=answer_schema(settings))

    def _queries(self, texts: pa.Array | pa.ChunkedArray) -> Queries:
        counts = self.analyzer.count(texts)
        columns = self.vocabulary.numbers(counts.terms)
        kinds, informative = counts.terms.traits()
        is_known, is_word = columns >= 0, informative & (kinds == WORD)
        # One product counts, for each text, the terms that pass each of these three tests.
        tests = np.column_stack([informative & is_known, is_word & ~is_known, is_word])
        totals = counts.rows.dot(tests.astype(np.float32)).astype(np.float64)
        known_terms, unknown_words, words = totals.T
        return Queries(
            weighted=self.vocabulary.weighted(counts.rows.renumbered(columns)),
            has_evidence=known_terms > 0,
            unknown_share=(unknown_words / np.maximum(words, 1)).round(DECIMALS),
        )

    def _personal_terms(self, texts: pa.Array, weighted: Rows) -> dict[int, np.ndarray]:
        """For each text with personal numbers, the known terms that it has only from them.

        Only a model that does not mask has any. They include pieces, such as the 5678 of
        138-1234-5678, which cannot be told from other words once they are out of the text.
        """
        if self.analyzer.masking:
            return {}
        masked = mask(texts)
        pairs = zip(texts.to_pylist(), masked.to_pylist(), strict=True)
        changed = [at for at, (before, after) in enumerate(pairs) if before != after]
        if not changed:
            return {}
        harmless = self.vocabulary.known(self.analyzer.count(masked.take(changed)))
        return {
            at: np.setdiff1d(weighted.row(at)[0], harmless.row(number)[0])
            for number, at in enumerate(changed)
        }

    def overlaid(self, added: pa.Table, removed: Sequence[int]) -> "Model":
        """With corrected texts as neighbours, and without erased ones, in the same metric.

        `added` has each corrected text's hash, id, text and label. The result is not for saving.
        """
        gone = np.append(np.array(removed, np.int64), added["text_hash"].to_numpy())
        voter = self._with_groups_left(gone, added)
        index = voter.index.hiding(gone)
        classes = self.classes + sorted(set(added["label"].to_pylist()) - set(self.classes))
        corrections = {}
        if added.num_rows:
            examples = Examples.of([vector_table(added, self._vectors(added))], classes)
            index = index.extended(Index.of(examples, self.vocabulary.size))
            corrections = dict(zip(examples.hashes.tolist(), examples.labels.tolist(), strict=True))
        voter = replace(voter, index=index, classes=len(classes))
        return replace(self, classes=classes, voter=voter, corrections=corrections)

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
        gone = np.array(hashes, np.int64)
        voter = self._with_groups_left(gone, texts)
        dictionary = {word: n for word, n in self.analyzer.words.items() if word not in words}
        return replace(
            self,
            analyzer=replace(self.analyzer, words=dictionary),
            vocabulary=self.vocabulary.without(terms),
            voter=replace(voter, index=voter.index.without(gone)),
        )

    def _with_groups_left(self, hashes: np.ndarray, texts: pa.Table | None) -> Voter:
        """The voter once these texts have left their groups, if it has groups."""
        if self.voter.groups is None:
            return self.voter
        vectors = {}
        if texts is not None and texts.num_rows:
            rows = self._vectors(texts)
            vectors = {text: rows.row(at) for at, text in enumerate(texts["text_hash"].to_pylist())}
        index, groups = self.voter.groups.without(self.voter.index, hashes, vectors)
        return replace(self.voter, index=index, groups=groups)

    def _vectors(self, texts: pa.Table) -> Rows:
        """The column `text`, in the space where neighbours are found."""
        return self.voter.metric.embed(self._queries(texts["text"]).weighted)

    def top_features(self, count: int) -> dict[str, list[tuple[str, float]]]:
        """The words that speak most for each class."""
        best = inspection.top_words(self.voter, self.vocabulary, count, bool(self.analyzer.masking))
        # A class that came with a correction may have no list.
        return dict(zip(self.classes, best, strict=False))

    def suspects(self, limit: int) -> pa.Table:
        """Training texts whose neighbours suggest another label, the likeliest first."""
        found, index = inspection.suspects(self.voter, limit), self.voter.index
        names = pa.array(self.classes)
        return pa.table(
            {
                "text_hash": index.hashes[found.documents],
                "label": names.take(index.labels[found.documents]),
                "suggested": names.take(found.suggested),
                "score": found.margins,
            }
        )
