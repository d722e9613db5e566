"""Finding live records by id, words, class, day and who labelled them."""

from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.store import due_texts, naming, word_search
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window, array_literal
from textknn.store.lake import HASHES

MOST_WORDS = 10
# Up to this many texts are looked up by index. For more, a pass over the records is quicker.
FEW_TEXTS = 10_000
# A search that many records meet fills its page from this many of the newest, or from twice as
# many as it has to pass over.
NEWEST_RECORDS = 3000
# A Bloom filter with this many bits for each text lets through one other text in a thousand.
BITS_PER_TEXT = 64
# Postgres is slow to read a longer one. With a million texts, one other in twenty gets through.
MOST_SIEVE_BITS = 1 << 23
SPARE_ROWS = 1000

HITS = pa.schema({"id": pa.string(), "text_hash": pa.int64()})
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
    query, end = _Query(db, corpus, search), window.offset + window.limit
    if not search.words:
        hits = query.first(end, None)
    else:
        hits = query.run(1, id=search.query.strip())
        if len(search.words) <= MOST_WORDS:
            by_words = query.first(end, word_search.texts_with(db, corpus, search.words))
            others = by_words.filter(pc.invert(pc.is_in(by_words["id"], hits["id"])))
            hits = pa.concat_tables([hits, others])
        elif not hits.num_rows:
            raise InputError(sentence("A search has at most %(most)s words.", most=MOST_WORDS))
    return [Hit(**row) for row in hits[window.offset : end].to_pylist()]


def labellers(db: Database, corpus: Corpus) -> list[str]:
    """Those who have a correction that stands, by name."""
    return db.column("labellers", corpus=corpus.id)


class _Query:
    """A search's conditions but for its words, which Postgres can test."""

    def __init__(self, db: Database, corpus: Corpus, search: Search) -> None:
        self.db, self.corpus = db, corpus
        self.conditions = {
            "corpus": corpus.id,
            "class": search.label,
            "levels": naming.label_kind(db, corpus).levels,
            "since": search.since,
            "until": search.until,
            "by": search.by,
            "person": search.person,
            **dict.fromkeys(["id", "few", "sieve", "last_bits", "from_day", "from_version"]),
        }

    def run(self, limit: int, **narrowing: object) -> pa.Table:
        return self.db.table("search_records", HITS, limit=limit, **self.conditions | narrowing)

    def first(self, count: int, texts: np.ndarray | None) -> pa.Table:
        """At least `count` records if there are so many, of those with these texts or with any."""
        if texts is not None and len(texts) <= FEW_TEXTS:
            return self.run(count, few=array_literal(texts.tolist()))
        hits = _having(self._among_newest(max(NEWEST_RECORDS, 2 * count)), texts)
        if hits.num_rows >= count:
            return hits
        if self.conditions["by"] == "nobody":
            texts = self._without_answer(texts)
        return self._among_all(count) if texts is None else self._sifted(count, texts)

    def _among_newest(self, records: int) -> pa.Table:
        """The hits among so many of the newest records, up to the search's last day."""
        newest = self.db.table("newest_records", NEWEST, limit=records, **self.conditions)
        if not newest.num_rows:
            return HITS.empty_table()
        hashes = newest["text_hash"].to_numpy().tolist()
        return self.run(
            records,
            few=array_literal(hashes) if records <= FEW_TEXTS else None,
            from_day=newest["day"][-1].as_py(),
            from_version=newest["version"][-1].as_py(),
        )

    def _without_answer(self, texts: np.ndarray | None) -> np.ndarray:
        """Those of these texts, or of all, to which no stored answer gives a class."""
        answered = self.db.table("texts_without_class", HASHES, corpus=self.corpus.id)
        table = pa.concat_tables([answered, due_texts.without_answer(self.db, self.corpus)])
        return _having(table, texts)["text_hash"].to_numpy()

    def _among_all(self, limit: int, **narrowing: object) -> pa.Table:
        self.db.execute("allow_nested_loops", allowed=False)
        hits = self.run(limit, **narrowing)
        self.db.execute("allow_nested_loops", allowed=True)
        return hits

    def _sifted(self, count: int, texts: np.ndarray) -> pa.Table:
        """Postgres gets a Bloom filter in place of a long list. The strays that pass go here."""
        bits = min(MOST_SIEVE_BITS, 1 << (BITS_PER_TEXT * len(texts)).bit_length())
        sieve = np.zeros(bits, bool)
        for half in (texts, texts >> 32):
            sieve[half & (bits - 1)] = True
        packed = np.packbits(sieve, bitorder="little").tobytes()
        limit = count + count // 4 + SPARE_ROWS
        while True:
            passed = self._among_all(limit, sieve=packed, last_bits=bits - 1)
            hits = _having(passed, texts)
            if hits.num_rows >= count or passed.num_rows < limit:
                return hits
            limit *= 8


def _having(hits: pa.Table, texts: np.ndarray | None) -> pa.Table:
    """The hits whose texts are among these, which may be far more."""
    if texts is None:
        return hits
    shared = pc.filter(texts, pc.is_in(texts, hits["text_hash"]))
    return hits.filter(pc.is_in(hits["text_hash"], shared))
