"""The standing answer for each unlabelled text, stored a batch at a time."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.store import answer_staging, texts
from textknn.store.corpora import Corpus
from textknn.store.database import ROWS_WORTH_ANALYZING, Database
from textknn.store.due_texts import DueTexts
from textknn.store.lake import LakeDamage
from textknn.text.near_duplicates import groups, signatures

# Review lists this many of a batch's answers, the least confident, and all that have no confidence.
MOST_FOR_REVIEW = 100_000


@dataclass(frozen=True)
class Batch:
    batch: int
    texts: int
    model_version: int


def batch_by_key(db: Database, corpus: Corpus, key: str | None) -> Batch | None:
    """The batch that a DAG run stored, if it got that far."""
    return db.first(Batch, "batch_by_key", corpus=corpus.id, key=key)


def store_batch(
    db: Database, corpus: Corpus, run_id: int, key: str | None, due: DueTexts, answers: Dataset
) -> Batch:
    """Store a model's answers for the texts that are due, in place of any earlier ones."""
    table = answer_staging.stage(db, corpus, answers, due.size)
    (batch,) = db.all(Batch, "add_batch", corpus=corpus.id, run=run_id, key=key, texts=due.size)
    db.execute("analyze_answers", answers=table)
    bound = db.value("nth_least_confidence", answers=table, nth=MOST_FOR_REVIEW)
    here = {"corpus": corpus.id, "batch": batch.batch, "answers": table, "review_up_to": bound}
    stored = db.execute("store_first_answers", **here)
    if stored < due.size:
        stored += db.execute("store_later_answers", **here)
    if stored < due.size:
        raise LakeDamage(corpus.location("texts"), "lacks texts that it should hold")
    db.execute("drop_answer_table", answers=table)
    if stored >= ROWS_WORTH_ANALYZING:
        db.execute("analyze_predictions")
    return batch


def drop_echoes(
    db: Database, corpus: Corpus, excerpts: Sequence[str], classes: Sequence[str], since: datetime
) -> None:
    """Drop the answers that near-duplicates of some texts may have taken from their corrections.

    Those gave the `classes`, from `since` on. The next classification answers anew.
    """
    batches = db.column("batches_since", corpus=corpus.id, moment=since)
    if not batches:
        return
    hashes = db.column(
        "texts_answered_with", corpus=corpus.id, classes=list(classes), batches=batches
    )
    answered = texts.excerpts(db, corpus, hashes)
    group = groups(signatures(pa.array([*excerpts, *answered.values()], pa.string())))
    is_echo = np.isin(group[len(excerpts) :], group[: len(excerpts)])
    echoes = list(itertools.compress(answered, is_echo))
    db.execute("drop_answers", corpus=corpus.id, hashes=echoes)
