"""Scoring a model's answers to a user's labelled records."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.knn.answers import whole_labels
from textknn.knn.label_sets import classes_in
from textknn.knn.metrics import Metrics, evaluate
from textknn.knn.model import Model
from textknn.knn.target_precision import Threshold, find_threshold
from textknn.languages import _

log = logging.getLogger(__name__)

TOP_FEATURES = 20
UNKNOWN_LABELS_NAMED = 10


@dataclass(frozen=True)
class Evaluation(Metrics):
    threshold: Threshold | None = None
    """The least confidence that gives the target precision, if there is a target."""


@dataclass
class Scoring:
    """What is kept of the labelled records as they pass by with their answers."""

    model: Model
    examples: int
    """How many wrong answers to keep with their texts."""
    target_precision: float | None
    hashes: list[int] = field(default_factory=list)
    truth: list[str] = field(default_factory=list)
    predicted: list[str | None] = field(default_factory=list)
    best: list[str | None] = field(default_factory=list)
    confidence: list[float | None] = field(default_factory=list)
    candidates: list[dict[str, float]] = field(default_factory=list)
    mistakes: list[dict[str, Any]] = field(default_factory=list)

    def add(self, records: pa.Table, answers: pa.Table) -> None:
        rows = records.select(["id", "text", "label", "text_hash"])
        rows = rows.append_column("predicted", whole_labels(answers))
        rows = rows.append_column("best", answers["label"])
        rows = rows.append_column("confidence", answers["confidence"])
        rows = rows.filter(rows["label"].is_valid())
        self.hashes += rows["text_hash"].drop_null().to_pylist()
        self.truth += rows["label"].to_pylist()
        self.predicted += rows["predicted"].to_pylist()
        self.best += rows["best"].to_pylist()
        self.confidence += rows["confidence"].to_pylist()
        if self.target_precision is not None:
            self.candidates += self.model.candidates(rows["text"])
        if room := self.examples - len(self.mistakes):
            wrong = [row for row in rows.to_pylist() if row["label"] != row["predicted"]]
            self.mistakes += wrong[:room]

    def evaluation(self) -> Evaluation:
        kind = self.model.kind
        metrics = evaluate(self.truth, self.predicted, self.confidence, kind, self.best)
        _warn_if_misleading(self.model, self.hashes, self.truth)
        threshold = None
        if self.target_precision is not None:
            threshold = find_threshold(self.truth, self.candidates, kind, self.target_precision)
        return Evaluation(**vars(metrics), threshold=threshold)

    def write_report(self, file: str | Path, title: str | None, evaluation: Evaluation) -> None:
        """Write the report in the current language."""
        from textknn.report.writing import write_report

        details = {
            _("Method"): self.model.method,
            _("Neighbours"): self.model.tuning.k,
            _("Training texts"): len(self.model.text_hashes),
            _("Target precision"): evaluation.threshold,
        }
        features = self.model.top_features(TOP_FEATURES)
        title = title or _("Evaluation")
        write_report(
            file, evaluation, features, title=title, details=details, examples=self.mistakes
        )


def _warn_if_misleading(model: Model, hashes: list[int], truth: Iterable[str]) -> None:
    """Say so if the texts that were scored, or their labels, make the score mean little."""
    if seen := np.isin(hashes, model.text_hashes).sum():
        log.warning("The model was trained on %s of these texts, which flatters it.", f"{seen:,}")
    known = set(model.classes if model.tree is None else model.tree.nodes)
    if unknown := [name for name in classes_in(set(truth)) if name not in known]:
        named = ", ".join(unknown[:UNKNOWN_LABELS_NAMED])
        log.warning("Labels that the model lacks count as wrong: %s", named)
