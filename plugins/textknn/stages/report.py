"""A retraining's results as Postgres holds them, for its report and the Model page."""

from dataclasses import dataclass, fields

from textknn.knn.metrics import ClassMetrics, Metrics
from textknn.report.writing import TopFeatures, write_report
from textknn.store import corpora
from textknn.store.database import Database, Row, connect


@dataclass(frozen=True)
class EvaluatedRun:
    corpus: str
    version: int
    pruned: bool
    metrics: Metrics
    top_features: TopFeatures
    details: dict[str, object]

    @property
    def title(self) -> str:
        return f"{self.corpus}, model {self.version}"


def run(run_id: int) -> str | None:
    """Write a retraining's report into the lake, and say where. None if it was never evaluated."""
    with connect() as db:
        found = evaluated_run(db, run_id)
        if found is None:
            return None
        location = corpora.find(db, found.corpus).report_location(run_id)
    write_report(
        location, found.metrics, found.top_features, title=found.title, details=found.details
    )
    return location


def evaluated_run(db: Database, run_id: int) -> EvaluatedRun | None:
    run = db.row("pages_evaluated_run", run_id=run_id)
    if run is None:
        return None
    run["classes"] = [ClassMetrics(**row) for row in db.rows("pages_class_metrics", run_id=run_id)]
    run["confusion"] = {
        (row["label"], row["predicted"]): row["documents"]
        for row in db.rows("pages_confusion", run_id=run_id)
    }
    return EvaluatedRun(
        corpus=run["corpus"],
        version=run_id,
        pruned=run["pruned"],
        metrics=Metrics(**{field.name: run[field.name] for field in fields(Metrics)}),
        top_features=run["top_features"] or {},
        details=_details(run),
    )


def _details(run: Row) -> dict[str, object]:
    change = None
    if run["changed_share"] is not None:
        change = (
            f"{run['words_added']:,} added, {run['words_removed']:,} removed, "
            f"{run['changed_share']:.2%} of tokens affected"
        )
    return {
        "Day": run["day"],
        "Method": run["method"],
        "Neighbours": (run["tuned"] or {}).get("k"),
        "Training documents": run["training"],
        "Features": run["features"],
        "New words": run["dictionary_words"],
        "Dictionary change": change,
        "Decision": run["decision"],
    }
