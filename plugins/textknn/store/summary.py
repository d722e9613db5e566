"""How a run ended, as `textknn run --json` gives it."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

from textknn.knn.target_precision import Threshold
from textknn.settings.corpus import load_corpus
from textknn.store import champions, evaluation, files, ingests, look_alikes, thresholds, waiting
from textknn.store.corpora import Corpus, lookup
from textknn.store.database import Database, connect

FACTS = (
    *("training", "held_out", "unlabelled", "conflicting", "method", "features"),
    *("dictionary_words", "words_added", "words_removed", "changed_share"),
    *("removals", "removals_came", "removals_went"),
)
METRICS = (
    *("accuracy", "macro_precision", "macro_recall", "macro_f1", "micro_f1"),
    "calibration_error",
)


@dataclass(frozen=True)
class _KeyedRun:
    id: int
    day: date
    status: str
    reason: str | None
    # The labelled texts that it saw.
    documents: int
    trial: bool
    forced: bool
    overrides: dict[str, Any] | None


def of(corpus: str, key: str) -> dict[str, Any] | None:
    """The latest run with this key. If it was skipped, the model's figures are the champion's."""
    with connect() as db:
        stored = lookup(db, corpus)
        run = db.first(_KeyedRun, "run_by_key", corpus=stored.id, key=key) if stored else None
        if stored is None or run is None:
            return None
        champion = champions.champion_id(db, stored)
        shown = champion if run.status == "skipped" and champion else run.id
        account = ingests.last(db, stored)
        threshold = _threshold(db, stored, shown, is_champion=shown == champion)
        return {
            "corpus": corpus,
            "run_id": run.id,
            "day": run.day.isoformat(),
            "status": run.status,
            "reason": run.reason,
            "promoted": champion == run.id,
            "champion": champion,
            "promote": not run.trial,
            "force": run.forced,
            "overrides": run.overrides or {},
            "documents": run.documents,
            "labels_needed": 0 if champion else _labels_needed(db, stored, run, shown),
            **_figures(db, shown),
            "threshold": asdict(threshold) if threshold else None,
            "look_alikes": [
                asdict(pair) | {"since": pair.since.isoformat()}
                for pair in look_alikes.find(db, stored, run.day)
            ],
            "ingest": asdict(account) if account else None,
            "held": [{"file": each.name, "reason": each.reason} for each in files.held(db, stored)],
        }


def _labels_needed(db: Database, corpus: Corpus, run: _KeyedRun, shown: int) -> int:
    """For how many more labels a skipped run waits. 0 if it had no text that lacks one."""
    facts = evaluation.facts(db, shown)
    assert facts is not None
    if run.status != "skipped" or not facts.unlabelled + facts.conflicting:
        return 0
    return waiting.labels_wanted(db, corpus, load_corpus(corpus.name).min_documents).more


def _threshold(db: Database, corpus: Corpus, run_id: int, is_champion: bool) -> Threshold | None:
    """What a champion answers by, for the corpus's target of today. Else what the run found."""
    if is_champion:
        return champions.threshold(db, run_id, load_corpus(corpus.name))
    return thresholds.stored(db, run_id)


def _figures(db: Database, run_id: int) -> dict[str, Any]:
    """A run's sizes and metrics, and those of its classes, the largest first."""
    facts, metrics = evaluation.facts(db, run_id), evaluation.metrics(db, run_id)
    assert facts is not None
    classes = sorted(metrics.classes if metrics else [], key=lambda scores: -scores.support)
    return {
        **{name: getattr(facts, name) for name in FACTS},
        **{name: getattr(metrics, name) if metrics else None for name in METRICS},
        "levels": [asdict(level) for level in metrics.levels] if metrics else [],
        "classes": [asdict(scores) for scores in classes],
    }
