"""Each run's answers on its held-out texts, and the metrics made from them."""

import json
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import pyarrow as pa

from textknn.knn.metrics import ClassMetrics, LevelMetrics, Metrics
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.store.runs import describe_applied

ANSWERED = pa.schema(
    {
        "text_hash": pa.int64(),
        "label": pa.string(),
        "predicted": pa.string(),
        "confidence": pa.float64(),
        # Only where `predicted` is a set: its class that the confidence is of.
        "best": pa.string(),
    }
)
CONFUSION = pa.schema({"label": pa.string(), "predicted": pa.string(), "documents": pa.int64()})


@dataclass(frozen=True)
class RunFacts:
    """What is known of a run beside its metrics. None stands for a stage that is not done."""

    corpus: str
    day: date
    method: str
    pruned: bool
    training: int
    held_out: int
    unlabelled: int
    conflicting: int
    dictionary_words: int | None
    words_added: int | None
    words_removed: int | None
    removals: int | None
    removals_came: int | None
    removals_went: int | None
    changed_share: float | None
    features: int | None
    tuned: dict[str, Any] | None
    top_features: dict[str, list[tuple[str, float]]] | None
    decision: str | None
    trial: bool
    forced: bool
    overrides: dict[str, Any] | None

    @property
    def applied(self) -> str:
        return describe_applied(self.trial, self.forced, self.overrides)


@dataclass(frozen=True)
class HeldOutDocument:
    id: str
    text_hash: int
    confidence: float | None


def store_answers(db: Database, run_id: int, answers: pa.Table) -> None:
    """Store a run's held-out answers, and with them the misses that corrections took away."""
    db.copy("held_out_predictions", answers.sort_by("text_hash"), run_id=run_id)
    db.execute("carry_misses", run=run_id)


def answers(db: Database, run_id: int) -> pa.Table:
    """A run's held-out answers in ANSWERED, sorted by hash."""
    return db.table("held_out_answers", ANSWERED, run=run_id)


def store_metrics(db: Database, run_id: int, scores: Metrics) -> None:
    db.execute(
        "add_metrics",
        run=run_id,
        documents=scores.documents,
        accuracy=scores.accuracy,
        macro_precision=scores.macro_precision,
        macro_recall=scores.macro_recall,
        macro_f1=scores.macro_f1,
        calibration_error=scores.calibration_error,
        coverage=json.dumps(scores.coverage),
        micro_f1=scores.micro_f1,
    )
    db.copy("class_metrics", pa.Table.from_pylist(list(map(asdict, scores.classes))), run_id=run_id)
    db.copy("level_metrics", pa.Table.from_pylist(list(map(asdict, scores.levels))), run_id=run_id)
    cells = [
        {"label": label, "predicted": predicted, "documents": documents}
        for (label, predicted), documents in scores.confusion.items()
    ]
    db.copy("confusion", pa.Table.from_pylist(cells, CONFUSION), run_id=run_id)


def metrics(db: Database, run_id: int) -> Metrics | None:
    """A run's metrics, or None if it has not been evaluated."""
    overall = db.rows("metrics", run=run_id)
    if not overall:
        return None
    cells = db.rows("confusion", run=run_id)
    return Metrics(
        classes=db.all(ClassMetrics, "class_metrics", run=run_id),
        levels=db.all(LevelMetrics, "level_metrics", run=run_id),
        confusion={(cell["label"], cell["predicted"]): cell["documents"] for cell in cells},
        **overall[0],
    )


def facts(db: Database, run_id: int) -> RunFacts | None:
    return db.first(RunFacts, "run_facts", run=run_id)


def cell_documents(
    db: Database, corpus: Corpus, run_id: int, truth: str, predicted: str | None, window: Window
) -> list[HeldOutDocument]:
    """The documents behind one cell of the confusion matrix, the most confident first."""
    return db.all(
        HeldOutDocument,
        "cell_documents",
        corpus=corpus.id,
        run=run_id,
        truth=truth,
        predicted=predicted,
        **window._asdict(),
    )


def outdated_reports(db: Database, corpus: Corpus) -> list[int]:
    """The runs whose report in the lake shows personal numbers that their models learnt."""
    return db.column("outdated_reports", corpus=corpus.id)


def report_written(db: Database, run_id: int) -> None:
    db.execute("report_written", run=run_id)
