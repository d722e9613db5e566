"""A corpus's live model as a folder, which needs neither Postgres nor the lake."""

from pathlib import Path

from textknn.errors import InputError
from textknn.knn.saved import check_replaceable, save_model
from textknn.serving.sources import Served, live
from textknn.store.corpora import Corpus, lock
from textknn.store.database import Database


def export_champion(db: Database, corpus: Corpus, folder: str | Path) -> Served:
    """Save the champion with its corrections, erasures and class changes."""
    check_replaceable(folder)
    # An erasure takes this lock too, so none can finish while its text is still being written.
    lock(db, corpus, "gate")
    served = live(db, corpus)
    if served is None:
        raise InputError(f"{corpus.name} has no champion yet.")
    save_model(served.model, folder)
    return served
