"""Label new unlabelled records with the champion, and older ones on request."""

from dataclasses import asdict
from typing import Any

from textknn.engine import open_engine
from textknn.errors import Skip
from textknn.pipeline.classification import classify_texts
from textknn.settings.corpus import load_corpus
from textknn.settings.training import AnswerSettings
from textknn.store import champions, predictions, texts
from textknn.store.corpora import lock, lookup
from textknn.store.database import connect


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
        first_day = settings.day(since) if since else None
        wanted = predictions.texts_to_classify(db, stored, relabel, first_day)
        if not wanted.num_rows:
            if batch := predictions.batch_by_key(db, stored, key):
                return asdict(batch)
            raise Skip("every unlabelled record has its answer")
        live = champions.live_model(db, stored)
        assert live is not None
        run_id, model = live
        folders = texts.folders_by_id(db, stored, wanted["text_file_id"].unique().to_pylist())
        with open_engine(settings.engine) as engine:
            dataset = texts.dataset(engine, folders, wanted.select(["text_hash"]))
            answers = classify_texts(dataset, model, settings.part(AnswerSettings))
            return asdict(predictions.store_batch(db, stored, run_id, key, answers.batches()))
