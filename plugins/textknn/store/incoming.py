"""The rows of an ingest's files, staged in a temporary table to be checked before they go in."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.labels import LabelKind, classes_of
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.text_writing import UNWRITTEN

COLUMNS = ["source_file", "file", "row", "id", "text_hash", "label", "date", "problem"]
# The problem of a row whose text or id has been erased.
ERASED = "erased"
# A row whose id has several texts. `live_hash` is that of the id's live record, if it has one.
DISPUTED = pa.schema(
    {
        "source_file": pa.string(),
        "id": pa.string(),
        "text_hash": pa.int64(),
        "live_hash": pa.int64(),
    }
)
# How many of a file's rows share one row of arrays in `file_contents`.
ROWS_PER_PART = 20_000
# An ingest that brings more new unlabelled texts than this stores them as a backlog.
LEAST_BACKLOG = 100_000
WORD_BITS = 64
WORDS = pa.schema({"word": pa.int64(), "new": pa.int64(), "unlabelled": pa.int64()})


class NewTexts(NamedTuple):
    """The first row of each text that the lake lacks, as a bit for each position."""

    new: np.ndarray
    in_backlog: np.ndarray

    def of(self, staged: pa.Table) -> pa.Table:
        """In UNWRITTEN, the new ones of some rows that have `position`, `text_hash` and `text`."""
        words, bits = np.divmod(staged["position"].to_numpy(), WORD_BITS)
        is_new, in_backlog = ((each[words] >> bits & 1).astype(bool) for each in self)
        rows = pa.table([staged["text_hash"], staged["text"], in_backlog], schema=UNWRITTEN)
        return rows if is_new.all() else rows.filter(is_new)


class Unusable(NamedTuple):
    name: str
    read: int
    set_aside: int
    # The commonest reason.
    problem: str


class Relabelling(NamedTuple):
    """A file that has rows for `known` labelled records, and gives some of them a new class."""

    name: str
    known: int
    relabelled: int
    example: str | None


class Incoming:
    """The table lasts as long as the transaction."""

    def __init__(self, db: Database, corpus: Corpus) -> None:
        self._db, self._corpus = db, corpus
        self._rows = 0
        self._labels_by_file: dict[str, set[str | None]] = defaultdict(set)
        db.execute("create_incoming")

    def blocked_ids(self, reread: Collection[int]) -> list[str]:
        """The ids of erased records, which stay out whatever text they come with.

        `reread` are the file versions that are being read again.
        """
        return self._db.column(
            "blocked_ids", corpus=self._corpus.id, reread=list(reread), erased=ERASED
        )

    def add(self, records: pa.Table) -> np.ndarray:
        """Gives the rows' positions, which count all rows added, from 0."""
        positions = np.arange(self._rows, self._rows + records.num_rows)
        self._db.copy("incoming", records.select(COLUMNS).append_column("position", [positions]))
        self._rows += records.num_rows
        pairs = records.group_by(["source_file", "label"], use_threads=False).aggregate([])
        for pair in pairs.to_pylist():
            self._labels_by_file[pair["source_file"]].add(pair["label"])
        return positions

    def finish(self, kind: LabelKind) -> None:
        """Call once all rows are added, before the queries below."""
        self._db.execute("match_ids_written_as_floats", corpus=self._corpus.id)
        if kind.several:
            self._db.execute("unite_rows_of_one_record")
        self._db.execute("analyze_incoming")

    def mostly_unusable(self) -> list[Unusable]:
        """The tables and archives of which over half is set aside, erased rows apart."""
        return self._db.all(Unusable, "mostly_unusable_files", erased=ERASED)

    def emptied(self, source: str, names: Collection[str]) -> dict[str, int]:
        """The files that have no rows now, with how many records without ids they would lose."""
        empty = [name for name in names if name not in self._labels_by_file]
        if not empty:
            return {}
        rows = self._db.rows("emptied_files", corpus=self._corpus.id, source=source, names=empty)
        return {row["name"]: row["records"] for row in rows}

    def replacing_classes(self, classes: Collection[str]) -> list[Relabelling]:
        """The files that have rows for labelled records, and a label with none of `classes`."""
        known = set(classes)
        names = [
            name
            for name, labels in self._labels_by_file.items()
            if any(label and known.isdisjoint(classes_of(label)) for label in labels)
        ]
        if not names or not classes:
            return []
        return self._db.all(
            Relabelling,
            "files_replacing_classes",
            corpus=self._corpus.id,
            names=names,
            classes=list(classes),
        )

    def losing_labels(self, versions: Collection[int]) -> list[str]:
        """The names of those versions that have labels, and have none as they are read now."""
        labelled = [name for name, labels in self._labels_by_file.items() if labels != {None}]
        return self._db.column("files_losing_labels", versions=list(versions), labelled=labelled)

    def like_withdrawn(self, source: str, names: Collection[str]) -> dict[str, int]:
        """The files that still have every row of a withdrawn version, with that version."""
        rows = self._db.rows(
            "files_like_withdrawn", corpus=self._corpus.id, source=source, names=list(names)
        )
        return {row["name"]: row["version"] for row in rows}

    def disputed_rows(
        self, source: str, names: Collection[str], reread: Collection[str]
    ) -> pa.Table:
        """In DISPUTED, in the order in which they were read."""
        return self._db.table(
            "disputed_rows",
            DISPUTED,
            corpus=self._corpus.id,
            source=source,
            names=list(names),
            reread=list(reread),
        )

    def texts_in(self, names: Collection[str]) -> dict[str, int]:
        """How many usable texts each of these files has."""
        rows = self._db.rows("texts_in_files", names=list(names))
        return {row["name"]: row["texts"] for row in rows}

    def new_texts(self) -> NewTexts:
        """The rows whose texts are to be stored. Call it once the held files are discarded."""
        words = self._db.table("new_texts", WORDS, corpus=self._corpus.id)
        new, unlabelled = np.zeros((2, self._rows // WORD_BITS + 1), np.int64)
        new[words["word"]], unlabelled[words["word"]] = words["new"], words["unlabelled"]
        if np.bitwise_count(unlabelled.view(np.uint64)).sum() <= LEAST_BACKLOG:
            unlabelled[:] = 0
        return NewTexts(new, in_backlog=unlabelled)

    def discard(self, names: Collection[str]) -> None:
        if names:
            self._db.execute("discard_incoming", names=list(names))

    def store_as(self, versions: Mapping[str, int]) -> None:
        """Make each named file's rows the contents of a version, in place of any that it had."""
        self._db.execute(
            "store_contents",
            names=list(versions),
            versions=list(versions.values()),
            rows_per_part=ROWS_PER_PART,
        )
