"""Draw and order the review queue, if records, answers or labels have changed since it was made."""

from typing import Any

from textknn import review_queue
from textknn.errors import Skip
from textknn.store import queues
from textknn.store.corpora import lock, lookup
from textknn.store.database import connect


def run(corpus: str) -> dict[str, Any]:
    """How many texts the queue has."""
    with connect() as db:
        stored = lookup(db, corpus)
        if stored is None:
            raise Skip("nothing has been ingested")
        # Pruning and erasure take this lock before they replace the files that are read here.
        lock(db, stored, "answers")
        review_queue.update(db, stored, patience=1)
        return {"texts": len(queues.queued(db, stored))}
