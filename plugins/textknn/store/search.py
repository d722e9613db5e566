"""Finding live records by id, words, class, day and who labelled them."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.store import naming, word_search
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window

MOST_WORDS = 10
# Up to this many texts are looked up by index. For more, a pass over the records is quicker.
FEW_TEXTS = 10_000
# A search that many records meet fills its page from this many of the newest.
NEWEST_RECORDS = 3000
NEWEST = pa.schema({"day": pa.date32(), "version": pa.int64(), "text_hash": pa.int64()})

Origin = Literal["person", "source", "model", "nobody"]


@dataclass(frozen=True)
class Search:
    """What a record must have. Whatever is left out matches every record."""

    query: str = ""
    """Its id, or words divided by white space, all of which are in its text."""
    label: str | None = None
    """One of its classes, or a path above one."""
    since: date = date.min
    until: date = date.max
    """The first and the last day. A record with no date has the day of its ingest."""
    by: Origin | None = None
    """Where its label is from: a correction, the source, the model, or nowhere."""
    person: str | None = None
    """Who corrected it, if `by` is a person."""

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(self.query.split()))


class Hit(NamedTuple):
    id: str
    text_hash: int


def find(db: Database, corpus: Corpus, search: Search, window: Window) -> list[Hit]:
    """The records that meet a search: the one whose id it is, and then the newest first."""
    conditions = _conditions(db, corpus, search)
    if not search.words:
        return _among(db, conditions, None, window)
    by_id = _hits(db, conditions, Window(1), id=search.query.strip())
    if len(search.words) > MOST_WORDS:
        if by_id:
            return by_id[window.offset :]
        raise InputError(sentence("A search has at most %(most)s words.", most=MOST_WORDS))
    texts = word_search.texts_with(db, corpus, search.words)
    if not by_id:
        return _among(db, conditions, texts, window)
    end = window.offset + window.limit
    others = [hit for hit in _among(db, conditions, texts, Window(end)) if hit not in by_id]
    return (by_id + others)[window.offset : end]


def labellers(db: Database, corpus: Corpus) -> list[str]:
    """Those who have a correction that stands, by name."""
    return db.column("labellers", corpus=corpus.id)


def _conditions(db: Database, corpus: Corpus, search: Search) -> dict[str, Any]:
    return {
        "corpus": corpus.id,
        "class": search.label,
        "levels": naming.label_kind(db, corpus).levels,
        "since": search.since,
        "until": search.until,
        "by": search.by,
        "person": search.person,
    }


def _among(
    db: Database, conditions: dict[str, Any], texts: np.ndarray | None, window: Window
) -> list[Hit]:
    """The records that meet the conditions and have one of these texts, or any for None."""
    if texts is not None and len(texts) <= FEW_TEXTS:
        return _hits(db, conditions, window, few=_literal(texts))
    hits = _among_newest(db, conditions, texts, window)
    if len(hits) == window.limit:
        return hits
    return _hits(db, conditions, window, many=None if texts is None else _literal(texts))


def _among_newest(
    db: Database, conditions: dict[str, Any], texts: np.ndarray | None, window: Window
) -> list[Hit]:
    """Like `_among`, within NEWEST_RECORDS."""
    if window.offset >= NEWEST_RECORDS:
        return []
    newest = db.table("newest_records", NEWEST, corpus=conditions["corpus"], limit=NEWEST_RECORDS)
    if not newest.num_rows:
        return []
    hashes = newest["text_hash"].to_numpy()
    if texts is not None:
        hashes = pa.array(texts).filter(pc.is_in(texts, pa.array(hashes))).to_numpy()
    oldest = {"from_day": newest["day"][-1].as_py(), "from_version": newest["version"][-1].as_py()}
    return _hits(db, conditions, window, few=_literal(hashes), **oldest)


def _hits(db: Database, conditions: dict[str, Any], window: Window, **more: object) -> list[Hit]:
    left_out = dict.fromkeys(["id", "few", "many", "from_day", "from_version"])
    return db.all(Hit, "search_records", **conditions | left_out | more, **window._asdict())


def _literal(hashes: np.ndarray) -> str:
    """An array as Postgres reads it. A long list takes the driver and the parser far longer."""
    numbers = pa.ListArray.from_arrays([0, len(hashes)], pa.array(hashes).cast(pa.string()))
    return "{" + pc.binary_join(numbers, ",")[0].as_py() + "}"
