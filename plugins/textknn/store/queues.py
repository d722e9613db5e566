"""The stored review queue, and the texts and labels that it is made from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from textknn.store import text_folders
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.lake import HASHES
from textknn.store.text_folders import BODIES
from textknn.store.texts import EXCERPT_CHARACTERS
from textknn.text.hashing import last_hash

LABELLED = pa.schema({"text_hash": pa.int64(), "label": pa.string(), "corrected": pa.bool_()})
# The confidence is that of the text's stored answer, if it has one.
EXCERPTS = pa.schema({"text_hash": pa.int64(), "text": pa.string(), "confidence": pa.float64()})
LOCK = "textknn queue"
# A range of hashes is this many times as wide as is likely to be needed.
SPARE_RANGE = 1.5


@dataclass(frozen=True)
class State:
    """The corpus as it is now, beside what its queue was made from."""

    # For the records and answers: now, and when the sample was drawn, if it ever was.
    token: str
    drawn_from: str | None
    # The last one.
    revision: int
    saves_since_drawn: int
    saves_since_ordered: int

    @property
    def is_stale(self) -> bool:
        """Whether records, answers or classes have changed since the sample was drawn."""
        return self.token != self.drawn_from


def state(db: Database, corpus: Corpus) -> State:
    (found,) = db.all(State, "queue_state", corpus=corpus.id)
    return found


def lock(db: Database, corpus: Corpus) -> None:
    """Keep others from making the queue until the transaction ends. No other work waits for it."""
    db.execute("lock_corpus", corpus=corpus.id, lock=LOCK)


def try_to_lock(db: Database, corpus: Corpus) -> bool:
    """Take that lock if it is free, and say whether it was."""
    return db.value("try_to_lock_corpus", corpus=corpus.id, lock=LOCK)


def disputed(db: Database, corpus: Corpus) -> list[int]:
    """The texts whose records have different labels. They are stored with the queue."""
    stored = db.value("stored_disputed_texts", corpus=corpus.id, token=state(db, corpus).token)
    return db.column("disputed_texts", corpus=corpus.id) if stored is None else stored


def labelled(db: Database, corpus: Corpus) -> pa.Table:
    """Every labelled text, in LABELLED under today's names, sorted by hash."""
    return db.table("labelled_texts", LABELLED, corpus=corpus.id)


def unlabelled_sample(db: Database, corpus: Corpus, size: int) -> np.ndarray:
    """The unlabelled texts with the least hashes, sorted.

    They are sought in a range of hashes that widens, since Postgres would sort all that it finds.
    """
    stored = sum(folder.texts for folder in text_folders.named(db, corpus))
    share = SPARE_RANGE * size / max(stored, 1)
    while True:
        table = db.table(
            "unlabelled_by_hash", HASHES, corpus=corpus.id, last_hash=last_hash(share), limit=size
        )
        if table.num_rows == size or share >= 1:
            return table["text_hash"].to_numpy()
        share *= SPARE_RANGE * size / max(table.num_rows, 1)


def least_confident(db: Database, corpus: Corpus, size: int) -> np.ndarray:
    """The unlabelled texts with the least confident answers, in that order."""
    table = db.table("unlabelled_by_confidence", HASHES, corpus=corpus.id, limit=size)
    return table["text_hash"].to_numpy()


def queued(db: Database, corpus: Corpus) -> np.ndarray:
    """The stored sample, sorted by hash. Some of it may have been labelled since."""
    return db.table("queued_hashes", HASHES, corpus=corpus.id)["text_hash"].to_numpy()


def short_texts(db: Database, corpus: Corpus, hashes: np.ndarray) -> pa.Table:
    """Those of some texts that Postgres has whole, in BODIES."""
    return db.table(
        "texts_whole_in_excerpts",
        BODIES,
        corpus=corpus.id,
        hashes=hashes.tolist(),
        excerpt_characters=EXCERPT_CHARACTERS,
    )


def unread(db: Database, corpus: Corpus, hashes: np.ndarray) -> list[int]:
    """Those of some texts that outrun their excerpts and have no reading, by their lake folders."""
    return db.column(
        "unread_texts",
        corpus=corpus.id,
        hashes=hashes.tolist(),
        excerpt_characters=EXCERPT_CHARACTERS,
    )


def add_readings(db: Database, corpus: Corpus, hashes: list[int], readings: list[str]) -> None:
    """Keep what a model reads of some long texts."""
    db.execute("add_queue_readings", corpus=corpus.id, hashes=hashes, texts=readings)


def keep_readings(db: Database, corpus: Corpus, hashes: np.ndarray) -> None:
    """Delete the readings of all other texts."""
    db.execute("keep_queue_readings", corpus=corpus.id, hashes=hashes.tolist())


def excerpts(db: Database, corpus: Corpus, hashes: np.ndarray) -> pa.Table:
    """These texts in EXCERPTS, sorted by hash. A reading takes the place of an excerpt."""
    return db.table("texts_to_order", EXCERPTS, corpus=corpus.id, hashes=hashes.tolist())


def store(db: Database, corpus: Corpus, hashes: Sequence[int], seen: State, drawn: bool) -> None:
    """Replace the queue by one that was made from `seen`, with a new sample if `drawn`."""
    db.execute(
        "store_queue",
        corpus=corpus.id,
        hashes=list(hashes),
        token=seen.token,
        disputed=disputed(db, corpus),
        revision=seen.revision,
        drawn=drawn,
    )
