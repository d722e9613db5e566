"""How a run ended, as `textknn run --json` gives it."""

from typing import Any

from textknn.store.corpora import lookup
from textknn.store.database import connect


def of(corpus: str, key: str) -> dict[str, Any] | None:
    """The latest run with this key. If it was skipped, the figures are the champion's."""
    with connect() as db:
        stored = lookup(db, corpus)
        run = db.row("run_by_key", corpus=stored.id, key=key) if stored else None
        if stored is None or run is None:
            return None
        champion = db.value("champion", corpus=stored.id)
        shown = champion if run["status"] == "skipped" and champion else run["id"]
        return {
            "corpus": corpus,
            "run_id": run["id"],
            "day": run["day"].isoformat(),
            "status": run["status"],
            "reason": run["reason"],
            "promoted": champion == run["id"],
            "champion": champion,
            **(db.row("run_figures", run=shown) or {}),
            "classes": db.rows("class_metrics", run=shown),
            "ingest": db.row("last_ingest", corpus=stored.id),
        }
