"""Where the model that answers comes from: a folder, or a corpus's champion."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from textknn import filesystem
from textknn.knn.model import Model
from textknn.knn.saved import ARRAYS, load_model
from textknn.settings.corpus import load_corpus
from textknn.settings.training import AnswerSettings
from textknn.store import champions
from textknn.store.corpora import Corpus, lookup
from textknn.store.database import Database, connect

DIGEST_DIGITS = 12
# After this long, a silent Postgres is given up on, and the next look connects anew.
POSTGRES_TIMEOUT_SECONDS = 5


@dataclass(frozen=True, eq=False)
class Served:
    """A model, with the version that its answers name and the settings that it answers under."""

    version: str
    model: Model
    settings: AnswerSettings


class Source(Protocol):
    def stamp(self) -> object:
        """A value that is cheap to get, and that changes whenever the result of `load` would."""

    def load(self) -> Served | None:
        """The model as it is now. None if it is known that there is none."""


@dataclass(frozen=True)
class FolderSource:
    """A model folder. Its version is the start of the SHA-256 digest of its arrays."""

    folder: str | Path

    def stamp(self) -> filesystem.Entry | None:
        """The size and time of the file that decides which model the folder holds."""
        try:
            return filesystem.entry(f"{self.folder}/{ARRAYS}")
        except (FileNotFoundError, NotADirectoryError):
            # `load` then raises the error that says what is missing.
            return None

    def load(self) -> Served:
        while True:
            before = self.stamp()
            model = load_model(self.folder)
            with filesystem.open_file(f"{self.folder}/{ARRAYS}", "rb") as file:
                digest = hashlib.sha256(file.read()).hexdigest()
            # A save in between would have given one model the other's version.
            if self.stamp() == before:
                return Served(digest[:DIGEST_DIGITS], model, AnswerSettings())


@dataclass(frozen=True)
class CorpusSource:
    """A corpus's live model. Its version is the champion's."""

    name: str

    def stamp(self) -> object:
        with connect(POSTGRES_TIMEOUT_SECONDS) as db:
            corpus = lookup(db, self.name)
            version = champions.live_version(db, corpus) if corpus else None
        # A purged corpus has no file of settings left to read.
        return (corpus, version, load_corpus(self.name)) if version else None

    def load(self) -> Served | None:
        with connect(POSTGRES_TIMEOUT_SECONDS) as db:
            corpus = lookup(db, self.name)
            return live(db, corpus) if corpus else None


def live(db: Database, corpus: Corpus) -> Served | None:
    """The model that answers a corpus's records, if it has a champion."""
    found = champions.live_model(db, corpus)
    if found is None:
        return None
    run_id, model = found
    settings = load_corpus(corpus.name)
    # Records are cleaned by today's patterns, which may be newer than the champion's own.
    model = replace(model, drop_lines=list(settings.drop_lines))
    return Served(str(run_id), model, champions.live_answer_settings(db, run_id, settings))
