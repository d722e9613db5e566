"""Label new unlabelled records with the champion, and older ones on request."""

from dataclasses import asdict
from datetime import date
from typing import Any

from textknn import stored_vectors
from textknn.engine import open_engine
from textknn.errors import InputError, Skip
from textknn.pipeline.classification import classify_texts
from textknn.settings.corpus import CorpusSettings, load_corpus
from textknn.store import champions, due_texts, lake, outcomes, predictions, texts
from textknn.store.corpora import Corpus, lock, lookup
from textknn.store.database import Database, connect
from textknn.store.due_texts import DueTexts


def run(
    corpus: str, relabel: bool = False, key: str | None = None, since: str | None = None
) -> dict[str, Any]:
    """Store one batch of answers, all or none.

    `relabel` also replaces earlier answers, for records dated `since` or later if given. Someone
    asked for that, so it fails if there is nothing to do, where other runs are skipped.
    With nothing left to do, a retry with the same `key` gets the batch that it stored before.
    """
    settings = load_corpus(corpus)
    if since and not relabel:
        raise InputError("Since limits a relabel, and Relabel is off. Turn it on, or empty Since.")
    first_day = settings.day(since) if since else None
    with connect() as db:
        stored = lookup(db, corpus)
    try:
        if stored is None:
            raise Skip("nothing has been ingested")
        batch = _classify(stored, settings, key, relabel, first_day)
    except Skip as nothing_to_do:
        if relabel:
            raise InputError(f"Nothing was relabelled: {nothing_to_do}.") from None
        if stored:
            with connect() as db:
                outcomes.succeeded(db, stored, "classify")
        raise
    return asdict(batch)


def _classify(
    corpus: Corpus, settings: CorpusSettings, key: str | None, relabel: bool, since: date | None
) -> predictions.Batch:
    """Classify the texts that are due, and store the answers. Raises Skip if none is."""
    with connect() as db:
        lock(db, corpus, "answers")
        if champions.champion_id(db, corpus) is None:
            raise Skip("there is no champion yet")
        due = due_texts.find(db, corpus, relabel, since)
        if due.size:
            batch: predictions.Batch | None = _store_batch(db, corpus, settings, key, due)
        else:
            batch = predictions.batch_by_key(db, corpus, key)
        due_texts.settle(db, due.checks)
        if batch:
            outcomes.succeeded(db, corpus, "classify")
            return batch
    if since:
        raise Skip(f"no unlabelled record is dated {since} or later")
    raise Skip("no record is unlabelled" if relabel else "every unlabelled record has its answer")


def _store_batch(
    db: Database, corpus: Corpus, settings: CorpusSettings, key: str | None, due: DueTexts
) -> predictions.Batch:
    live = champions.live_model(db, corpus)
    assert live is not None
    run_id, model = live
    answering = champions.live_answer_settings(db, run_id, settings)
    folders = due_texts.folders(db, corpus, due)
    with lake.reading(), open_engine(settings.engine) as engine:
        dataset = texts.dataset(engine, folders, due_texts.hashes(db, due))
        dataset = stored_vectors.for_answering(engine, corpus, dataset, model)
        answers = classify_texts(dataset, model, answering)
        return predictions.store_batch(db, corpus, run_id, key, due, answers)
