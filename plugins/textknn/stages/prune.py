"""Apply the retention setting, merge small files, and delete what failed attempts left."""

from textknn.store import ownership, retention, runs, sweeping, texts
from textknn.store.corpora import lock
from textknn.store.database import connect


def run(run_id: int) -> dict[str, list[int]]:
    """Drop old versions' models, matrices and bulk rows. Their metrics and decisions stay."""
    with connect() as db:
        current = runs.load_run(db, run_id)
        corpus = current.corpus
        lock(db, corpus, "records", "gate", "answers")
        ownership.confirm(db, corpus)
        old = retention.runs_to_prune(db, corpus, current.settings.keep_versions)
        if old:
            retention.discard(db, old)
            ownership.record_change(db, corpus)
        # A run under way is reading the text files.
        if not retention.has_running_runs(db, corpus):
            texts.compact(db, corpus)
        db.after_commit(sweeping.sweep, corpus)
    return {"pruned": old}
