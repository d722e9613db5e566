"""Which earlier file a file under a new name continues.

An export that is moved, sent again, or written each night under that night's name repeats what an
earlier file said. As with a file that grows, only what it changes may count, or it would undo
every fix that came in between.
"""

from collections.abc import Collection
from typing import NamedTuple

from textknn.store.corpora import Corpus
from textknn.store.database import Database

# How many earlier versions are compared with a file, and how many of its predecessors are kept.
MOST_VERSIONS = 50


class _Overlap(NamedTuple):
    """A file version with `known` ids that were in use, most of them from the file `origin`."""

    version: int
    known: int
    origin: str


def find(db: Database, corpus: Corpus, ingest: int, gone: Collection[str]) -> None:
    """Note the predecessor of each of an ingest's files, before their rows are applied."""
    if gone:
        moved = db.rows("moved_versions", ingest=ingest, gone=list(gone))
        _note(db, {row["version"]: row["earlier"] for row in moved})
    if versions := db.column("versions_under_new_names", corpus=corpus.id, ingest=ingest):
        overlaps = db.all(_Overlap, "new_names_with_known_ids", versions=versions)
        found = {each.version: _predecessor(db, corpus, ingest, each) for each in overlaps}
        _note(db, {version: earlier for version, earlier in found.items() if earlier})


def _predecessor(db: Database, corpus: Corpus, ingest: int, file: _Overlap) -> int | None:
    """The newest version that has most of the file's known ids, and most of whose own it has."""
    given = file._asdict()
    for earlier in db.column(
        "possible_predecessors", corpus=corpus.id, ingest=ingest, limit=MOST_VERSIONS, **given
    ):
        if db.value("shares_most_ids", earlier=earlier, **given):
            return earlier
    return None


def _note(db: Database, earlier_by_version: dict[int, int]) -> None:
    """The predecessor's own are kept too, to stand in for it if it is withdrawn."""
    if earlier_by_version:
        db.execute(
            "set_predecessors",
            versions=list(earlier_by_version),
            earlier=list(earlier_by_version.values()),
            limit=MOST_VERSIONS,
        )
