"""The table in which a batch's answers gather, before they all become `predictions` at once.

For a large batch, each worker writes its answers there over a connection of its own. Those of a
small batch come back to the driver, and so do those of a worker that cannot reach Postgres.
"""

import logging
import uuid
from typing import NamedTuple

import orjson
import psycopg2
import pyarrow as pa
import pyarrow.compute as pc
from psycopg2.extensions import AsIs

from textknn.engine.base import Dataset, empty
from textknn.labels import SET_SEPARATOR
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Route, array_literals, connect

log = logging.getLogger(__name__)

# Fewer answers than this are not worth the connections, and a table that others can see.
LEAST_FOR_WORKERS = 50_000
# An answer as COPY takes it. For a set, `label` joins its classes, best first.
STAGED = pa.schema(
    {
        "text_hash": pa.int64(),
        "label": pa.string(),
        "confidence": pa.float64(),
        "reason": pa.string(),
        "unknown_share": pa.float64(),
        "confidences": pa.string(),
        "explanation": pa.string(),
    }
)
EXPLANATION_COLUMNS = ["classes", "neighbours"]

# The tables that this worker has failed to reach. Each try may have to wait for its timeout.
_unreachable: set[str] = set()


class _Target(NamedTuple):
    table: str
    # None if the table is the driver's own.
    route: Route | None


def stage(db: Database, corpus: Corpus, answers: Dataset, size: int) -> AsIs:
    """Compute `size` answers into a new table, and give its name. The caller drops it.

    It holds the `answers` lock. Spark may run a task twice, so an answer may be there twice.
    """
    drop_tables(db, corpus)
    table = f"{_prefix(corpus)}{uuid.uuid4().hex}"
    if size < LEAST_FOR_WORKERS:
        target = _Target(table, None)
        db.execute("create_answers", kind=AsIs("TEMPORARY"), answers=AsIs(table))
    else:
        target = _Target(table, db.route())
        # Workers can see the table only once it is committed.
        with connect() as own:
            own.execute("create_answers", kind=AsIs("UNLOGGED"), answers=AsIs(table))
    returned = 0
    for rows in answers.map(_written_or_returned, STAGED, target).batches():
        db.copy(table, rows)
        returned += rows.num_rows
    if returned and target.route:
        log.info(
            "%s of %s answers came through the driver, from workers that could not reach Postgres.",
            f"{returned:,}",
            f"{size:,}",
        )
    return AsIs(table)


def drop_tables(db: Database, corpus: Corpus) -> None:
    """Drop those that failed attempts have left. The caller holds the `answers` lock."""
    for table in db.column("answer_tables", prefix=_prefix(corpus)):
        db.execute("drop_answer_table", answers=AsIs(table))


def _prefix(corpus: Corpus) -> str:
    return f"staged_answers_{corpus.id}_"


def _written_or_returned(answers: pa.Table, target: _Target) -> pa.Table:
    """Write a batch of answers to the table, or else give them back in STAGED."""
    rows = _as_staged(answers)
    if target.route is None or not target.route.leads_from_here or target.table in _unreachable:
        return rows
    try:
        with target.route.connect() as db:
            db.copy(target.table, rows)
    except psycopg2.OperationalError:
        # If the fault is Postgres's own, the driver meets it too, and fails.
        _unreachable.add(target.table)
        return rows
    return empty(STAGED)


def _as_staged(answers: pa.Table) -> pa.Table:
    columns = {name: answers[name] for name in STAGED.names if name in answers.column_names}
    if "labels" in answers.column_names:
        joined = pc.binary_join(answers["labels"], SET_SEPARATOR)
        columns["label"] = pc.if_else(pc.is_valid(answers["label"]), joined, None)
        columns["confidences"] = array_literals(answers["confidences"])
    if set(EXPLANATION_COLUMNS) <= set(answers.column_names):
        explanations = answers.select(EXPLANATION_COLUMNS).to_pylist()
        columns["explanation"] = pa.array(map(orjson.dumps, explanations), pa.string())
    nothing = pa.nulls(answers.num_rows, pa.string())
    return pa.table({name: columns.get(name, nothing) for name in STAGED.names}).cast(STAGED)
