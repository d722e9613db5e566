"""The standing answer for each unlabelled text, stored a batch at a time."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from textknn.labels import SET_SEPARATOR
from textknn.store import texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database, array_literals
from textknn.text.near_duplicates import groups, signatures

ANSWER_COLUMNS = ["text_hash", "label", "confidence", "reason", "unknown_share"]
EXPLANATION_COLUMNS = ["classes", "neighbours"]
WANTED = pa.schema({"text_hash": pa.int64(), "text_file_id": pa.int64()})


@dataclass(frozen=True)
class Batch:
    batch: int
    texts: int
    model_version: int


def has_unanswered(db: Database, corpus: Corpus) -> bool:
    """Whether any unlabelled record waits for an answer."""
    return db.value("has_unanswered", corpus=corpus.id)


def has_outgrown_answers(db: Database, corpus: Corpus) -> bool:
    """Whether answers wait to be replaced, because an early model of first labels gave them."""
    return db.value("has_outgrown_answers", corpus=corpus.id)


def texts_to_classify(db: Database, corpus: Corpus, relabel: bool, since: date | None) -> pa.Table:
    """In WANTED: the unlabelled texts with no answer, and with `relabel` those from `since` on."""
    return db.table("texts_to_classify", WANTED, corpus=corpus.id, relabel=relabel, since=since)


def batch_by_key(db: Database, corpus: Corpus, key: str | None) -> Batch | None:
    """The batch that a DAG run stored, if it got that far."""
    return db.first(Batch, "batch_by_key", corpus=corpus.id, key=key)


def store_batch(
    db: Database, corpus: Corpus, run_id: int, key: str | None, answers: Iterable[pa.Table]
) -> Batch:
    """Store a model's answers in place of any earlier ones for the same texts."""
    db.execute("create_answers")
    for table in answers:
        db.copy("answers", _stored_form(table))
    (batch,) = db.all(Batch, "add_batch", corpus=corpus.id, run=run_id, key=key)
    db.execute("store_answers", corpus=corpus.id, batch=batch.batch)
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


def _stored_form(answers: pa.Table) -> pa.Table:
    """The answers, with any explanation as one column of JSON."""
    rows = answers.select(ANSWER_COLUMNS)
    if "labels" in answers.column_names:
        rows = _with_sets(rows, answers)
    if not set(EXPLANATION_COLUMNS) <= set(answers.column_names):
        return rows
    explanations = answers.select(EXPLANATION_COLUMNS).to_pylist()
    return rows.append_column("explanation", pa.array(map(orjson.dumps, explanations), pa.string()))


def _with_sets(rows: pa.Table, answers: pa.Table) -> pa.Table:
    """With all of an answer's classes in `label`, best first, and their confidences as an array."""
    joined = pc.binary_join(answers["labels"], SET_SEPARATOR)
    label = pc.if_else(pc.is_valid(answers["label"]), joined, None)
    rows = rows.drop_columns("label").append_column("label", label)
    return rows.append_column("confidences", array_literals(answers["confidences"]))
