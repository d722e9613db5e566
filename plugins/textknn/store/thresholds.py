"""The confidence from which each version's answers have a corpus's target precision."""

from dataclasses import asdict

from textknn.knn.target_precision import Candidates, Threshold, find_threshold
from textknn.labels import classes_of
from textknn.store.database import Database, Row
from textknn.store.runs import load_run


def stored(db: Database, run_id: int) -> Threshold | None:
    """What a run found for the target that it had, or None if it had none."""
    return db.first(Threshold, "threshold", run=run_id)


def for_target(db: Database, run_id: int, target: float) -> Threshold | None:
    """A version's threshold for any target. None if it has no held-out answers, as when pruned."""
    known = stored(db, run_id)
    if known and known.target == target:
        return known
    rows = db.rows("held_out_candidates", run=run_id)
    if not rows:
        return None
    truth, candidates = [row["label"] for row in rows], list(map(_candidates, rows))
    return find_threshold(truth, candidates, load_run(db, run_id).kind, target)


def _candidates(row: Row) -> Candidates:
    """None are stored for single labels, or for a miss that a correction carried over."""
    if row["candidates"] is not None:
        return row["candidates"]
    if row["predicted"] is None:
        return {}
    confidence: float = row["confidence"]
    return dict.fromkeys(classes_of(row["predicted"]), confidence)


def store(db: Database, run_id: int, threshold: Threshold) -> None:
    db.execute("add_threshold", run=run_id, **asdict(threshold))
