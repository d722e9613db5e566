"""Turn the stored held-out predictions into metrics."""

from textknn.knn.metrics import evaluate
from textknn.stages.attempt import Attempt, stage
from textknn.store import evaluation, thresholds
from textknn.store.database import connect


@stage("evaluate")
def run(attempt: Attempt) -> None:
    """Store the metrics, the confusion matrix, and the threshold for any target precision."""
    job, target = attempt.run, attempt.run.settings.target_precision
    with connect() as db:
        answers = evaluation.answers(db, job.id).to_pydict()
        threshold = thresholds.for_target(db, job.id, target) if target else None
    best = answers["best"] if job.kind.several else None
    metrics = evaluate(
        answers["label"], answers["predicted"], answers["confidence"], job.kind, best
    )
    with attempt.commit(accuracy=metrics.accuracy, macro_f1=metrics.macro_f1) as db:
        evaluation.store_metrics(db, job.id, metrics)
        if threshold:
            thresholds.store(db, job.id, threshold)
