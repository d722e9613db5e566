"""A trained model: everything needed to get from a cleaned text to an answer."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows
from textknn.features.terms import WORD, Terms
from textknn.features.weighting import Vocabulary
from textknn.knn import explanation, inspection
from textknn.knn.answers import NO_EVIDENCE, NO_NEIGHBOUR, UNSURE, answer_schema
from textknn.knn.confidence import confidence
from textknn.knn.examples import Examples, vector_table
from textknn.knn.search import Index
from textknn.knn.voter import Tuning, Voter, embed
from textknn.settings.training import AnswerSettings, TrainSettings
from textknn.text.hashing import text_hashes

CELLS = 1 << 20  # Queries are answered in slices, so that no query-by-class table is larger.
SUREST = 0.9999  # Only a person's label gets 1.


@dataclass(frozen=True)
class Model:
    settings: TrainSettings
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
    def tuned(self) -> dict[str, Any]:
        return {k: v for k, v in dataclasses.asdict(self.tuning).items() if k != "calibration"}

    def answer(self, texts: pa.Array | pa.ChunkedArray, settings: AnswerSettings) -> pa.Table:
        """A row in `answer_schema(settings)` for each cleaned text."""
        step = max(1, CELLS // max(len(self.classes), self.tuning.k, 64))
        slices = (texts.slice(start, step) for start in range(0, len(texts), step))
        batches = [self._answer(part, settings) for part in slices]
        return pa.Table.from_batches(batches, answer_schema(settings))

    def _answer(self, texts: pa.Array, settings: AnswerSettings) -> pa.RecordBatch:
        weighted, has_evidence, unknown_share = self._read(texts)
        wanted = max(self.tuning.k, explanation.NEIGHBOURS_SHOWN)
        wide = self.voter.ballot(weighted, wanted)
        ballot = self.voter.narrowed(wide, self.tuning.k)
        winners = ballot.shares.argmax(axis=1)
        sure = confidence(ballot.evidence, np.array(self.tuning.calibration))
        sure = sure.round(4).clip(max=SUREST)
        answered = has_evidence & (ballot.found.numbers[:, 0] >= 0)
        if self.corrections:
            given = np.array([self.corrections.get(h, -1) for h in text_hashes(texts).tolist()])
            winners, sure = np.where(given < 0, winners, given), np.where(given < 0, sure, 1.0)
            answered |= given >= 0
        labelled = answered & (sure >= settings.min_confidence)
        reasons = pa.array([NO_EVIDENCE, NO_NEIGHBOUR, UNSURE])
        columns = [
            pa.array(self.classes).take(pa.array(winners, mask=~labelled)),
            pa.array(sure, mask=~answered),
            reasons.take(pa.array(np.where(answered, 2, has_evidence), mask=labelled)),
            unknown_share,
        ]
        if settings.explain:
            classes: list[Any] = [[]] * len(texts)
            nearest = classes.copy()
            for at in np.flatnonzero(answered).tolist():
                chance = float(sure[at])
                classes[at] = explanation.top_classes(ballot, at, winners[at], chance, self.classes)
                nearest[at] = explanation.neighbours(
                    wide, at, self.voter.index, self.vocabulary, self.classes
                )
            columns += [classes, nearest]
        return pa.record_batch(columns, schema=answer_schema(settings))

    def _read(self, texts: pa.Array) -> tuple[Rows, np.ndarray, np.ndarray]:
        """TF-IDF rows, whether each has a telling term, and its share of unknown words."""
        counts = self.analyzer.count(texts)
        numbers = self.vocabulary.numbers(counts.terms)
        kinds, telling = counts.terms.traits()
        words = telling & (kinds == WORD)
        tests = np.column_stack([telling & (numbers >= 0), words & (numbers < 0), words])
        known, unknown, total = counts.rows.dot(tests.astype(np.float32)).astype(np.float64).T
        weighted = self.vocabulary.weighted(counts.rows.renumbered(numbers))
        return weighted, known > 0, (unknown / np.maximum(total, 1)).round(4)

    def overlaid(self, added: pa.Table, removed: Sequence[int]) -> "Model":
        """With corrected texts as neighbours, and without erased ones, in the same metric."""
        gone = np.append(np.array(removed, np.int64), added["text_hash"].to_numpy())
        index = self.voter.index
        index = replace(index, alive=index.alive & ~np.isin(index.hashes, gone))
        classes = self.classes + sorted(set(added["label"].to_pylist()) - set(self.classes))
        corrections = {}
        if added.num_rows:
            vectors = embed(self.voter.metric, self._read(added["text"])[0])
            examples = Examples.of([vector_table(added, vectors)], classes)
            index = index.extended(Index.of(examples, self.vocabulary.size))
            corrections = dict(zip(examples.hashes.tolist(), examples.labels.tolist(), strict=True))
        voter = replace(self.voter, index=index, classes=len(classes))
        return replace(self, classes=classes, voter=voter, corrections=corrections)

    def without(
        self, hashes: Sequence[int], terms: Collection[str], words: Collection[str]
    ) -> "Model":
        """With no trace of the texts with these hashes, of these terms, or of these new words.

        Rows and columns keep their places, emptied, so that nothing has to be fitted again.
        """
        index = self.voter.index
        kept = ~np.isin(index.hashes, hashes)
        shards = [
            shard.renumbered(np.where(kept[span], np.arange(span.stop - span.start), -1))
            for shard, span in index.spans()
        ]
        gone = set(terms)
        # No term of a text starts with a space, so these spellings never match.
        spellings = [
            f" {number}" if term in gone else term
            for number, term in enumerate(self.vocabulary.terms.to_arrow().to_pylist())
        ]
        dictionary = {word: n for word, n in self.analyzer.words.items() if word not in words}
        return replace(
            self,
            analyzer=replace(self.analyzer, words=dictionary),
            vocabulary=replace(self.vocabulary, terms=Terms.from_arrow(pa.array(spellings))),
            voter=replace(self.voter, index=replace(index, shards=shards)),
        )

    def top_features(self, count: int) -> dict[str, list[tuple[str, float]]]:
        """The words that speak most for each class."""
        best = inspection.top_words(self.voter, self.vocabulary, count)
        return dict(zip(self.classes, best, strict=False))

    def suspects(self, limit: int) -> pa.Table:
        """Training texts whose neighbours suggest another label, the likeliest first."""
        texts = limit if self.settings.grouping == "none" else 0  # A centre is not a text.
        numbers, suggested, scores = (part[:texts] for part in inspection.suspects(self.voter))
        names = pa.array(self.classes)
        return pa.table(
            {
                "text_hash": self.voter.index.hashes[numbers],
                "label": names.take(self.voter.index.labels[numbers]),
                "suggested": names.take(suggested),
                "score": scores,
            }
        )
