"""Bring a source's new and changed files into the lake and Postgres, or hold them."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date, datetime, timedelta
from typing import Any

from textknn.errors import InputError
from textknn.ingestion import publishing, sources, workers
from textknn.ingestion.arrivals import Arrivals
from textknn.settings.corpus import CorpusSettings, load_corpus
from textknn.store import due_texts, files, ingests, outcomes
from textknn.store.corpora import Corpus, find, register
from textknn.store.database import Database, connect

log = logging.getLogger(__name__)

# A held file, as a dict of `file` and `reason`.
Alert = dict[str, str | None]
# A log or a message names at most this many held files.
NAMED_FILES = 10


class NeedsSpark(Exception):
    """There is enough to read for Spark, which this process may not start. Nothing was stored."""


def run(
    corpus: str, moment: str | None = None, engine: str | None = None, may_start_spark: bool = True
) -> dict[str, Any]:
    """The account of what was read. `engine` overrides the corpus's.

    Raises InputError if an expected export is missing, or if a new corpus has nothing usable.
    """
    settings = load_corpus(corpus)
    if engine:
        settings = settings.model_copy(update={"engine": engine})
    now = settings.moment(moment)
    with connect() as db:
        stored = register(db, corpus)
    with connect() as db:
        # A run's logical date may be in the future, where no record must be put.
        day = min(now.date(), settings.day())
        arrivals, outcome = _take_in(db, stored, settings, day, may_start_spark)
        causes = "" if files.has_texts(db, stored) else _causes(db, stored, outcome)
        if causes:
            # The failure below is their alert.
            files.mark_alerted(db, stored, outcome.held)
        last_arrival = ingests.last_arrival(db, stored)
        unanswered = due_texts.exist(db, stored)
        held_now = _unalerted(db, stored)
    # Raised only now, so that the holds are stored and someone can accept the files.
    if causes:
        raise InputError(f"{settings.source} has nothing usable. {causes}")
    if not outcome.account.files and not arrivals.waiting:
        _check_not_overdue(settings, last_arrival, now)
    with connect() as db:
        outcomes.succeeded(db, stored, "ingest")
    counts = {"waiting": arrivals.waiting, **asdict(outcome.account)}
    _log(counts, outcome.held)
    return {**counts, "held_now": held_now, "unanswered": unanswered}


def _take_in(
    db: Database, corpus: Corpus, settings: CorpusSettings, day: date, may_start_spark: bool
) -> tuple[Arrivals, publishing.Outcome]:
    """Publish or hold the files that are new or changed."""
    publishing.prepare(db, corpus, settings)
    seen = files.seen(db, corpus, settings.source)
    with sources.opened(db, corpus, settings) as source:
        arrivals = source.arrivals(seen)
        publishing.release_absent(db, corpus, settings.source, arrivals.listed)
        delivery = publishing.delivery_of(db, corpus, source, arrivals.ready)
        if not delivery.stamps:
            return arrivals, publishing.Outcome(ingests.Account(), published={}, held={})
        gone = seen.keys() - arrivals.listed
        on_spark = workers.is_for_spark(settings.engine, source, delivery.stamps)
        if on_spark and not may_start_spark:
            raise NeedsSpark
        with workers.Executors(db, corpus) if on_spark else workers.Threads() as crew:
            return arrivals, publishing.publish(db, corpus, settings, delivery, crew, day, gone)


@contextmanager
def unalerted(corpus: str) -> Iterator[list[Alert]]:
    """The held files that no alert was sent for. No other task gets them until the block ends."""
    with connect() as db:
        stored = find(db, corpus)
        files.lock_alerts(db, stored)
        yield _unalerted(db, stored)


def mark_alerted(corpus: str, names: Collection[str]) -> None:
    with connect() as db:
        files.mark_alerted(db, find(db, corpus), names)


def _unalerted(db: Database, corpus: Corpus) -> list[Alert]:
    held = files.held(db, corpus)
    return [{"file": each.name, "reason": each.reason} for each in held if not each.alerted]


def _causes(db: Database, corpus: Corpus, outcome: publishing.Outcome) -> str:
    """Why each of the first few files or rows of an ingest did not go in."""
    causes = [f"{name} is held: {reason}" for name, reason in outcome.held.items()]
    if outcome.account.set_aside:
        causes += [f"{each.file}: {each.reason}" for each in ingests.problems(db, corpus)]
    return "; ".join(list(dict.fromkeys(causes))[:NAMED_FILES])


def _check_not_overdue(settings: CorpusSettings, last: datetime, now: datetime) -> None:
    if settings.expect_data_hours and now - last > timedelta(hours=settings.expect_data_hours):
        raise InputError(
            f"No data has arrived in {settings.source} since "
            f"{last.astimezone(now.tzinfo):%Y-%m-%d %H:%M}, and it is expected every "
            f"{settings.expect_data_hours:g} hours."
        )


def _log(counts: dict[str, int], held: dict[str, str]) -> None:
    named = [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
    log.info("Ingest: %s", ", ".join(named) or "no new files")
    for name, reason in list(held.items())[:NAMED_FILES]:
        log.warning("Held %s: %s", name, reason)
