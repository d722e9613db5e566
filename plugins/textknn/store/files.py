"""A corpus's files: each version that came, what became of it, and the recipe that reads them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, get_args

from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window

State = Literal["published", "held", "withdrawn", "moved"]


@dataclass(frozen=True)
class FileVersion:
    id: int
    source: str
    name: str
    # The file's size and modification time, or the count and checksum of rows in Postgres.
    stamp: str | None
    state: State
    arrived_at: datetime
    # Why it is held, and whether `on_failure` has been told.
    reason: str | None
    alerted: bool
    # For a file that was accepted, the reading settings that were given for it.
    accepted_with: dict[str, Any] | None
    # Who last accepted or withdrew it. A held file that someone has withdrawn is dismissed.
    decided_by: str | None
    decided_at: datetime | None
    # False if release 0.1.0 ingested it, and kept only the rows that changed a record.
    complete: bool
    read: int
    set_aside: int
    texts: int
    # What it did to the live records when it came.
    added: int
    changed: int
    labelled: int
    relabelled: int
    removed: int

    @property
    def standing(self) -> str:
        """Its state, or `dismissed` for a held file that someone has withdrawn."""
        return "dismissed" if self.state == "held" and self.decided_by else self.state


class StoredRecipe(NamedTuple):
    form: dict[str, Any]
    # A digest of the settings that it was settled under.
    settings: str


def stored_recipe(db: Database, corpus: Corpus) -> StoredRecipe | None:
    return db.first(StoredRecipe, "recipe", corpus=corpus.id)


def recipe(db: Database, corpus: Corpus) -> dict[str, Any] | None:
    """How the corpus's files are read, as `Recipe.to_json` gives it."""
    stored = stored_recipe(db, corpus)
    return stored.form if stored else None


def store_recipe(db: Database, corpus: Corpus, settled: StoredRecipe) -> None:
    db.execute("set_recipe", corpus=corpus.id, **settled._asdict())


def seen(db: Database, corpus: Corpus, source: str) -> dict[str, str]:
    """The mark of each file that has been read, by name. It is read again if its mark differs."""
    rows = db.rows("source_files", corpus=corpus.id, source=source)
    return {row["name"]: row["stamp"] for row in rows}


def note_seen(db: Database, corpus: Corpus, source: str, marks: Mapping[str, str]) -> None:
    names, stamps = list(marks), list(marks.values())
    db.execute("note_source_files", corpus=corpus.id, source=source, names=names, stamps=stamps)


def forget_seen(db: Database, corpus: Corpus, source: str, names: Collection[str]) -> None:
    """Have these files read at the next ingest that finds them."""
    db.execute("forget_source_files", corpus=corpus.id, source=source, names=list(names))


def forget_incomplete(db: Database, corpus: Corpus) -> None:
    """Have the files that are not `complete` read again, for the rows that repeated another's."""
    db.execute("forget_incomplete_files", corpus=corpus.id)


def versions(
    db: Database,
    corpus: Corpus,
    *states: State,
    source: str | None = None,
    names: Collection[str] | None = None,
    last: bool = False,
) -> list[FileVersion]:
    """The versions in some states, or in any, oldest first. With `last`, one for each file."""
    return db.all(
        FileVersion,
        "file_versions",
        corpus=corpus.id,
        states=list(states or get_args(State)),
        source=source,
        names=None if names is None else list(names),
        last=last,
    )


def held(db: Database, corpus: Corpus) -> list[FileVersion]:
    """The files that wait for someone to accept, mend or withdraw them."""
    return [version for version in versions(db, corpus, "held") if not version.decided_by]


def latest(db: Database, corpus: Corpus, search: str, window: Window) -> list[FileVersion]:
    """The versions of the files whose names hold `search`: those that wait, then the newest."""
    return db.all(
        FileVersion, "latest_versions", corpus=corpus.id, search=search, **window._asdict()
    )


def has_texts(db: Database, corpus: Corpus) -> bool:
    """Whether any published file has a usable text."""
    return db.value("first_ingest", corpus=corpus.id) is not None


def have_sets(db: Database, among: Collection[FileVersion]) -> bool:
    """Whether any of these versions gives a record several classes."""
    return db.value("versions_have_sets", versions=[version.id for version in among])


def add_versions(
    db: Database,
    corpus: Corpus,
    ingest: int,
    source: str,
    state: State,
    stamps: Mapping[str, str | None],
) -> dict[str, int]:
    """Add a version of each named file, in order, and give their ids."""
    rows = db.rows(
        "add_versions",
        corpus=corpus.id,
        ingest=ingest,
        source=source,
        state=state,
        names=list(stamps),
        stamps=list(stamps.values()),
    )
    return {row["name"]: row["id"] for row in rows}


def hold(
    db: Database,
    corpus: Corpus,
    ingest: int,
    source: str,
    reasons: Mapping[str, str],
    stamps: Mapping[str, str],
) -> None:
    """Record files as held, each in place of any earlier version of it that was held."""
    db.execute(
        "hold_files",
        corpus=corpus.id,
        ingest=ingest,
        source=source,
        names=list(reasons),
        stamps=[stamps[name] for name in reasons],
        reasons=[reason.replace("\0", "") for reason in reasons.values()],
    )


def end_holds(db: Database, ended: Collection[FileVersion]) -> None:
    db.execute("end_holds", versions=[version.id for version in ended])


def lock_alerts(db: Database, corpus: Corpus) -> None:
    """Wait until no other task is sending alerts on this corpus's held files."""
    db.execute("lock_alerts", corpus=corpus.id)


def mark_alerted(db: Database, corpus: Corpus, names: Collection[str]) -> None:
    db.execute("mark_alerted", corpus=corpus.id, names=list(names))


def decide(db: Database, version_ids: list[int], state: State, by: str) -> None:
    """Put versions in a state, as someone's decision. The records are the caller's to revise."""
    db.execute("decide_on_versions", versions=version_ids, state=state, by=by)


def note_acceptance(db: Database, version_id: int, settings: Mapping[str, Any], by: str) -> None:
    db.execute("note_acceptance", version=version_id, settings=dict(settings), by=by)
