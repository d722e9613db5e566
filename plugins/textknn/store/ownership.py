"""Which database owns a corpus's folder in the lake.

A database and its copies all name the same folder. So each transaction that changes the folder
adds a random token to `lake_changes`, and the folder's `owner.json` then repeats it. The owner is
the database that knows this token. A backup made before the change does not, nor does a copy that
has gone its own way. A dump of the present state does, on whatever server it is restored.
"""

import json
from dataclasses import asdict, dataclass

import numpy as np

from textknn import filesystem
from textknn.atomic import atomic_file
from textknn.errors import InputError
from textknn.store import corpora, lake, text_folders
from textknn.store.corpora import Corpus
from textknn.store.database import Database

MARK_FILE = "owner.json"
REMEDY = (
    "If this database is a copy, give it a lake of its own with the `lake` setting. If it is the "
    "one to keep, as after restoring a backup, run `textknn check --repair --take-over`."
)


@dataclass(frozen=True)
class Mark:
    """What `owner.json` holds."""

    # The owner's name, which only serves messages.
    database: str
    # The latest change, and how many there had been with it.
    token: str
    changes: int


class NotOwner(InputError):
    """This database cannot show that it knows all that a corpus's folder holds."""

    def __init__(self, location: str, problem: str) -> None:
        super().__init__(location, problem)
        self.location = location
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.location} {self.problem}, so this database may not change it. {REMEDY}"


def verify(db: Database, corpus: Corpus) -> Mark | None:
    """Raise NotOwner if another database has a better claim. Gives the mark, if there is one."""
    corpora.check_exists(db, corpus)
    mark = _read_mark(corpus)
    if mark is None:
        _check_no_unknown_texts(db, corpus)
    elif not db.value("knows_owner_mark", corpus=corpus.id, **asdict(mark)):
        raise NotOwner(
            corpus.location(""),
            f"has changes that this database does not know, made by one named {mark.database}",
        )
    return mark


def confirm(db: Database, corpus: Corpus) -> None:
    """Raise unless this database owns the folder. Call it before changing anything there.

    A folder with no mark is new, or older than marks. It goes to a database that names its files.
    """
    mark = verify(db, corpus)
    if mark is None:
        text_folders.check_present(db, corpus)
        # Later changes may belong to this transaction, which could still fail.
        _write_mark(db, corpus, "first_owner_mark")
    if mark != db.first(Mark, "latest_owner_mark", corpus=corpus.id):
        db.after_commit(_update_mark, corpus)


def record_change(db: Database, corpus: Corpus) -> None:
    """Note that this transaction names new folders in the lake, or gives some up."""
    db.execute("add_lake_change", corpus=corpus.id)
    db.after_commit(_update_mark, corpus)


def take_over(db: Database, corpus: Corpus) -> None:
    """Become the owner, whatever the mark says, once this transaction has committed."""
    db.execute("add_lake_change", corpus=corpus.id)
    db.after_commit(_replace_mark, corpus)


def _update_mark(db: Database, corpus: Corpus) -> None:
    corpora.lock(db, corpus, "owner")
    verify(db, corpus)
    _write_mark(db, corpus, "latest_owner_mark")


def _replace_mark(db: Database, corpus: Corpus) -> None:
    corpora.lock(db, corpus, "owner")
    _write_mark(db, corpus, "latest_owner_mark")


def _write_mark(db: Database, corpus: Corpus, query: str) -> None:
    """The mark is the first file in a corpus's folder, so the lake is made private here."""
    (mark,) = db.all(Mark, query, corpus=corpus.id)
    filesystem.make_private(lake.location(""))
    filesystem.make_private(corpus.location(""))
    with atomic_file(corpus.location(MARK_FILE)) as file:
        file.write(json.dumps(asdict(mark)).encode())


def _read_mark(corpus: Corpus) -> Mark | None:
    try:
        with filesystem.open_file(corpus.location(MARK_FILE), "rb") as file:
            content = file.read()
    except FileNotFoundError:
        return None
    try:
        values = json.loads(content)
        return Mark(str(values["database"]), str(values["token"]), int(values["changes"]))
    except (ValueError, TypeError, KeyError):
        raise NotOwner(corpus.location(""), f"has a damaged {MARK_FILE}") from None


def _check_no_unknown_texts(db: Database, corpus: Corpus) -> None:
    """With no mark to ask, texts that this database never stored may be a newer database's."""
    found = text_folders.readable_hashes(corpus, text_folders.unnamed(db, corpus))
    if not len(found):
        return
    known = [
        text_folders.stored_hashes(db, corpus),
        text_folders.lost_texts(db, corpus)["text_hash"].to_numpy(),
        np.array(db.column("erased_hashes", corpus=corpus.id), np.int64),
    ]
    if unknown := len(np.setdiff1d(found, np.concatenate(known))):
        raise NotOwner(
            corpus.location(""), f"holds {unknown:,} texts that this database does not know"
        )
