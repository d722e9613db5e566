"""Bring a source's new and changed files into the lake and Postgres, all or none."""

import logging
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.ingestion.arrivals import Arrivals, find_arrivals, same_bytes, unchanged
from textknn.readers.reading import Reading
from textknn.settings.corpus import CorpusSettings, load_corpus
from textknn.settings.reading import ReadSettings
from textknn.store import texts
from textknn.store.corpora import Corpus, lock, register
from textknn.store.database import Database, connect

log = logging.getLogger(__name__)

COUNTS = ("read", "kept", "duplicate", "conflicting", "unlabelled", "set_aside", "replaced")
INCOMING = ["id", "text_hash", "label", "date", "file", "row", "problem"]
LEAST_CLASHES, CLASH_SHARE = 40, 0.1
# Postgres cannot index much more.
MAX_NAME_BYTES = 1000


def run(corpus: str, moment: str | None = None) -> dict[str, Any]:
    """The account of what was read. Raises InputError if an expected export is missing."""
    settings = load_corpus(corpus)
    now = settings.moment(moment)
    with connect() as db:
        stored = register(db, corpus)
    with connect() as db:
        lock(db, stored, "records")
        texts.sweep(db, stored)
        rows = db.rows("source_files", corpus=stored.id, source=settings.source)
        known = {row["name"]: row["stamp"] for row in rows}
        arrivals = find_arrivals(settings, known)
        if arrivals.ready:
            account = _ingest(db, stored, settings, arrivals, known, now)
        else:
            account = dict.fromkeys(COUNTS, 0)
            if not arrivals.waiting:
                _check_not_overdue(db, stored, settings, now)
        unanswered = db.value("has_unanswered", corpus=stored.id)
    result = {"files": len(arrivals.ready), "waiting": arrivals.waiting, **account}
    log.info(
        "Ingest: %s", ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in result.items())
    )
    return {**result, "unanswered": unanswered}


def _check_not_overdue(
    db: Database, corpus: Corpus, settings: CorpusSettings, now: datetime
) -> None:
    last = db.value("last_arrival", corpus=corpus.id)
    if settings.expect_data_hours and now - last > timedelta(hours=settings.expect_data_hours):
        raise InputError(
            f"No data has arrived in {settings.source} since "
            f"{last.astimezone(now.tzinfo):%Y-%m-%d %H:%M}, and it is expected every "
            f"{settings.expect_data_hours:g} hours."
        )


def _ingest(
    db: Database,
    corpus: Corpus,
    settings: CorpusSettings,
    arrivals: Arrivals,
    known: dict[str, str],
    now: datetime,
) -> dict[str, int]:
    ready = arrivals.ready
    ids = {"corpus": corpus.id, "source": settings.source}
    ingest = db.value("add_ingest", day=now.date(), files=len(ready), **ids)
    _stage(db, corpus, settings, arrivals, known)
    if moving := ready.keys() - unchanged(settings, ready).keys():
        raise OSError(f"{min(moving)} changed while it was read. Nothing was stored.")
    db.execute("prepare_incoming", ingest=ingest, **ids)
    if not settings.id_column:
        _check_ids(db)
    gone = [name for name in known if name not in arrivals.listed]
    db.execute("withdraw_rows", changed=[name for name in ready if name in known], **ids)
    db.execute("withdraw_moved_files", gone=gone, **ids)
    db.execute("add_records", ingest=ingest, **ids)
    db.execute("add_source_files", names=list(ready), stamps=list(ready.values()), **ids)
    (account,) = db.rows("count_ingest", ingest=ingest, **ids)
    return account


def _check_ids(db: Database) -> None:
    """A column that only numbers each file's rows would make most of them replace one another."""
    (clashes,) = db.rows("clashing_ids")
    if clashes["rows"] >= max(LEAST_CLASHES, CLASH_SHARE * clashes["usable"]):
        raise InputError(
            f"{clashes['rows']:,} rows share an id, such as {clashes['example']!r}, with a row of "
            "another text. If that column does not identify a record, pass --id-column none. If "
            "later rows are meant to replace earlier ones, name it with --id-column."
        )


def _stage(
    db: Database,
    corpus: Corpus,
    settings: CorpusSettings,
    arrivals: Arrivals,
    known: dict[str, str],
) -> None:
    """Stream new texts into the lake, and every row into the temporary table `incoming`."""
    reread = [name for name, stamp in arrivals.ready.items() if same_bytes(stamp, known.get(name))]
    erased = pa.array(db.column("erased_hashes", corpus=corpus.id), pa.int64())
    blocked = pa.array(db.column("blocked_ids", corpus=corpus.id, reread=reread), pa.string())
    db.execute("create_incoming")
    writer = texts.TextWriter(db, corpus)
    reading = Reading(
        settings.source,
        settings.part(ReadSettings),
        strict=True,
        zone=settings.time_zone,
        only=list(arrivals.ready) if known or arrivals.waiting else None,
    )
    for batch in reading:
        problem = _problems(batch, erased, blocked)
        writer.add(batch.filter(pc.is_null(problem)))
        rows = batch.select(INCOMING).set_column(INCOMING.index("problem"), "problem", problem)
        files = batch["file"].combine_chunks().dictionary_encode()
        holders = pa.array(
            [_holder(file, arrivals.listed) for file in files.dictionary.to_pylist()]
        )
        db.copy("incoming", rows.append_column("source_file", holders.take(files.indices)))
    writer.flush()


def _problems(batch: pa.Table, erased: pa.Array, blocked: pa.Array) -> pa.ChunkedArray:
    barred = pc.or_(pc.is_in(batch["text_hash"], erased), pc.is_in(batch["id"], blocked))
    longest = pc.max_element_wise(pc.binary_length(batch["id"]), pc.binary_length(batch["label"]))
    too_long = f"its id or label is longer than {MAX_NAME_BYTES:,} bytes"
    problems = pc.if_else(pc.greater(longest, MAX_NAME_BYTES), too_long, batch["problem"])
    return pc.if_else(barred, "erased", problems)


def _holder(file: str, listed: set[str]) -> str:
    """The listed file that a record came from, which for an archive's member is the archive."""
    if file in listed:
        return file
    return next((str(up) for up in PurePosixPath(file).parents if str(up) in listed), file)
