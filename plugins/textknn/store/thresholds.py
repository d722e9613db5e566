"""The confidence from which each version's answers have a corpus's target precision."""

from dataclasses import asdict

from textknn.knn.target_precision import Threshold, find_threshold
from textknn.store import evaluation
from textknn.store.database import Database


def stored(db: Database, run_id: int) -> Threshold | None:
    """What a run found for the target that it had, or None if it had none."""
    return db.first(Threshold, "threshold", run=run_id)


def for_target(db: Database, run_id: int, target: float) -> Threshold | None:
    """A version's threshold for any target. None if it has no held-out answers, as when pruned."""
    known = stored(db, run_id)
    if known and known.target == target:
        return known
    answers = evaluation.answers(db, run_id)
    if not answers.num_rows:
        return None
    right = answers["label"].to_numpy() == answers["predicted"].to_numpy()
    return find_threshold(right, answers["confidence"].to_numpy(), target)


def store(db: Database, run_id: int, threshold: Threshold) -> None:
    db.execute("add_threshold", run=run_id, **asdict(threshold))
