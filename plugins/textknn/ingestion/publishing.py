"""Staging, auditing and publishing files, in one transaction under the `records` lock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from textknn.ingestion import arrivals, recipes
from textknn.ingestion.audit import harmful_files
from textknn.ingestion.sources import Source
from textknn.ingestion.staging import Accepted, Delivery, stage
from textknn.ingestion.workers import Crew
from textknn.settings.corpus import CorpusSettings
from textknn.store import files, ingests, masking, predecessors, records, sweeping, text_writing
from textknn.store.corpora import Corpus, lock
from textknn.store.database import Database


@dataclass(frozen=True)
class Outcome:
    account: ingests.Account
    # The version of each file that went in, and the reason for each that was held.
    published: dict[str, int]
    held: dict[str, str]


def prepare(db: Database, corpus: Corpus, settings: CorpusSettings) -> None:
    """Begin a transaction that may store texts: take the lock, and put the corpus in order."""
    lock(db, corpus, "records")
    sweeping.sweep_texts(db, corpus)
    masking.apply_setting(db, corpus, settings.mask_texts)
    recipes.adopt(db, corpus, settings)


def delivery_of(
    db: Database,
    corpus: Corpus,
    source: Source,
    stamps: Mapping[str, str],
    accepted: Accepted | None = None,
) -> Delivery:
    """Those of some files that are to be read. One that is as it was when withdrawn stays out."""
    states: tuple[files.State, ...] = ("published", "withdrawn", "moved")
    known = files.versions(db, corpus, *states, source=source.location, names=stamps, last=True)
    same = [version for version in known if version.stamp == stamps[version.name]]
    withdrawn = {version.name for version in same if version.state == "withdrawn"}
    reread = [version for version in same if version.state == "published"]
    accepted_before = {
        version.name: version.accepted_with
        for version in reread
        if version.accepted_with is not None
    }
    return Delivery(
        source,
        {name: stamp for name, stamp in stamps.items() if name not in withdrawn},
        {version.name: version.id for version in reread},
        {**accepted_before, **(accepted or {})},
    )


def publish(
    db: Database,
    corpus: Corpus,
    settings: CorpusSettings,
    delivery: Delivery,
    crew: Crew,
    day: date,
    gone: Collection[str] = (),
) -> Outcome:
    """Hold the files that would do harm, and put the others in.

    `gone` names the files that the source had before, and has no longer.
    """
    source = settings.source
    staged = stage(db, corpus, settings, delivery, crew)
    held = harmful_files(db, corpus, settings, delivery, staged, gone)
    staged.rows.discard(held)
    # The lake is written while Postgres works on the records. Neither counts until the commit.
    destination = text_writing.Destination.of(db, corpus)
    written = staged.texts.start_writing(staged.rows.new_texts(), destination)
    ingest = ingests.add(db, corpus, source, day, files=len(delivery.stamps), held=len(held))
    going_in = {name: stamp for name, stamp in delivery.stamps.items() if name not in held}
    files.end_holds(db, files.versions(db, corpus, "held", source=source, names=going_in))
    files.hold(db, corpus, ingest, source, held, delivery.stamps)
    files.note_seen(db, corpus, source, arrivals.marks(settings, delivery.stamps))

    # A file that is read again takes the place in history of its earlier reading.
    reread = {name: version for name, version in delivery.reread.items() if name in going_in}
    changes = records.Changes()
    if reread:
        with records.revising(db, corpus, list(reread.values())) as changes:
            staged.rows.store_as(reread)

    new_stamps = {name: stamp for name, stamp in going_in.items() if name not in reread}
    new = files.add_versions(db, corpus, ingest, source, "published", new_stamps)
    if new:
        staged.rows.store_as(new)
        # An increment repeats nothing: a label that goes back to an earlier one is news.
        if not delivery.source.has_increments:
            predecessors.find(db, corpus, ingest, gone)
        applied, moved = records.apply(db, corpus, ingest, gone)
        changes.include(applied)
        files.add_versions(db, corpus, ingest, source, "moved", dict.fromkeys(moved))
        files.forget_seen(db, corpus, source, moved)

    text_writing.index(db, corpus, written)
    if going_in and files.has_texts(db, corpus):
        recipes.store(db, corpus, settings, staged.recipe)
    return Outcome(ingests.close(db, corpus, ingest, changes), reread | new, held)


def release_absent(db: Database, corpus: Corpus, source: str, listed: Collection[str]) -> None:
    """End the hold on files that the source no longer has, or that a pattern now leaves out."""
    for version in files.versions(db, corpus, "held"):
        if version.source != source or version.name not in listed:
            files.end_holds(db, [version])
            files.forget_seen(db, corpus, version.source, [version.name])
