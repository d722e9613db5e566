"""Label new unlabelled records with the champion, and older ones on request."""

from typing import Any

import orjson
import pyarrow as pa

from textknn.engine import open_engine
from textknn.errors import Skip
from textknn.pipeline.classification import classify_texts
from textknn.settings.corpus import load_corpus
from textknn.settings.training import AnswerSettings
from textknn.store import champions, texts
from textknn.store.corpora import lock, lookup
from textknn.store.database import connect

ANSWER_COLUMNS = ["text_hash", "label", "confidence", "reason", "unknown_share"]
WANTED = texts.HASHES.append(pa.field("text_file_id", pa.int64()))


def run(
    corpus: str, relabel: bool = False, key: str | None = None, since: str | None = None
) -> dict[str, Any]:
    """Store one batch of answers, all or none.

    `relabel` also replaces earlier answers, for records dated `since` or later if given.
    With nothing left to do, a retry with the same `key` gets the batch that it stored before.
    """
    settings = load_corpus(corpus)
    with connect() as db:
        stored = lookup(db, corpus)
        if stored is None:
            raise Skip("nothing has been ingested")
        lock(db, stored, "answers")
        if champions.champion_id(db, stored) is None:
            raise Skip("there is no champion yet")
        wanted = db.table(
            "texts_to_classify",
            WANTED,
            corpus=stored.id,
            relabel=relabel,
            since=settings.day(since) if since else None,
        )
        if not wanted.num_rows:
            if batch := db.row("batch_by_key", corpus=stored.id, key=key):
                return batch
            raise Skip("every unlabelled record has its answer")
        live = champions.live_model(db, stored)
        assert live is not None
        run_id, model = live
        paths = db.column("text_paths_by_id", files=wanted["text_file_id"].unique().to_pylist())
        db.execute("create_answers")
        with open_engine(settings.engine) as engine:
            folders = [stored.location(path) for path in paths]
            dataset = texts.dataset(engine, folders, wanted.select(["text_hash"]))
            for answers in classify_texts(dataset, model, settings.part(AnswerSettings)).batches():
                db.copy("answers", _rows(answers, settings.explain))
        (batch,) = db.rows("add_batch", corpus=stored.id, run=run_id, key=key)
        db.execute("store_answers", corpus=stored.id, batch=batch["batch"])
    return batch


def _rows(answers: pa.Table, explain: bool) -> pa.Table:
    rows = answers.select(ANSWER_COLUMNS)
    if not explain:
        return rows
    explanations = answers.select(["classes", "neighbours"]).to_pylist()
    return rows.append_column("explanation", pa.array(map(orjson.dumps, explanations), pa.string()))
