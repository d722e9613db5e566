"""The promotion log: what the gate decided on each run, and why."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.store.runs import Run


class Accuracy(NamedTuple):
    """An accuracy with the ends of its confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Decision:
    run_id: int
    outcome: str
    reason: str
    challenger_accuracy: float | None
    challenger_low: float | None
    challenger_high: float | None
    champion_accuracy: float | None
    champion_low: float | None
    champion_high: float | None
    decided_by: str
    decided_at: datetime


def log(
    db: Database,
    challenger: Run,
    champion: Run | None,
    outcome: str,
    reason: str,
    comparison: dict[str, Any] | None,
    accuracies: tuple[Accuracy, Accuracy] | None,
) -> None:
    """Add a decision. `accuracies` are the challenger's and the champion's, on the same texts."""
    ours, theirs = accuracies or ((), ())
    db.execute(
        "log_decision",
        corpus=challenger.corpus.id,
        run=challenger.id,
        champion=champion.id if champion else None,
        outcome=outcome,
        reason=reason,
        documents=comparison["documents"] if comparison else None,
        ours=list(ours),
        theirs=list(theirs),
        comparison=comparison,
    )


def known_comparison(db: Database, challenger: Run, champion: Run) -> dict[str, Any] | None:
    """The counts that were logged when these two last met."""
    return db.value("known_comparison", run=challenger.id, champion=champion.id)


def rolled_back_during(db: Database, run: Run) -> bool:
    """Whether someone has rolled the champion back since this run was asked for."""
    return db.value("rolled_back_during", run=run.id)


def latest(db: Database, corpus: Corpus, window: Window) -> list[Decision]:
    """The promotion log, the latest first."""
    return db.all(Decision, "decisions", corpus=corpus.id, **window._asdict())
