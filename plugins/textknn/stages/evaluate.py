"""Turn the stored held-out predictions into metrics."""

from textknn.knn.metrics import evaluate
from textknn.stages.attempt import Attempt, stage
from textknn.store import evaluation
from textknn.store.database import connect


@stage("evaluate")
def run(attempt: Attempt) -> None:
    """Store the overall metrics, those of each class, and the confusion matrix."""
    with connect() as db:
        answers = evaluation.answers(db, attempt.run.id).to_pydict()
    metrics = evaluate(answers["label"], answers["predicted"], answers["confidence"])
    with attempt.commit(accuracy=metrics.accuracy, macro_f1=metrics.macro_f1) as db:
        evaluation.store_metrics(db, attempt.run.id, metrics)
