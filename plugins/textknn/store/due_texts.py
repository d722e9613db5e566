"""The texts that the next classification answers, found without a pass over all records."""

import itertools
import math
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.store import text_folders, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database, array_literal
from textknn.store.lake import HASHES

# Up to this many new rows are looked up by index. For more, a pass over the records is quicker.
FEW_ROWS = 50_000
# About so many hashes come from Postgres at a time, since as text they take thrice the memory.
HASHES_AT_ONCE = 2_000_000
# Where this share of a corpus's texts is due, it is not worth asking which folders have them.
LARGE_SHARE = 0.25


class _Pending(NamedTuple):
    """Some rows of `pending_checks`, and the texts that they cover as an array, or None for all."""

    checks: list[int]
    few: str | None


class DueTexts(NamedTuple):
    """They are in the temporary table `due_texts`, until the transaction ends."""

    size: int
    # The pending checks that answering them settles.
    checks: list[int]


def exist(db: Database, corpus: Corpus) -> bool:
    """Whether any unlabelled record waits for an answer."""
    pending = _pending(db, corpus)
    if not pending.checks:
        return False
    if db.value("has_due_texts", corpus=corpus.id, few=pending.few):
        return True
    settle(db, pending.checks)
    return False


def without_answer(db: Database, corpus: Corpus) -> pa.Table:
    """The text of each unlabelled record that no model has been asked about, in HASHES."""
    return db.table("texts_without_answer", HASHES, corpus=corpus.id, few=_pending(db, corpus).few)


def has_outgrown_answers(db: Database, corpus: Corpus) -> bool:
    """Whether answers wait to be replaced, because an early model of first labels gave them."""
    return db.value("has_outgrown_answers", corpus=corpus.id)


def find(db: Database, corpus: Corpus, relabel: bool, since: date | None) -> DueTexts:
    """The unlabelled texts with no answer, and with `relabel` those from `since` on."""
    checks, few = _pending(db, corpus)
    size = db.execute(
        "list_due_texts",
        corpus=corpus.id,
        few=None if relabel else few,
        relabel=relabel,
        since=since,
    )
    return DueTexts(size, checks)


def settle(db: Database, checks: list[int]) -> None:
    """Note that no text is due any more where these checks point."""
    db.execute("clear_pending_checks", checks=checks)


def hashes(db: Database, due: DueTexts) -> pa.Table:
    """The texts in HASHES, in order. Millions are held only once."""
    parts = math.ceil(due.size / HASHES_AT_ONCE)
    bounds = [2**64 * part // parts - 2**63 for part in range(parts + 1)]
    found, filled = np.empty(due.size, np.int64), 0
    for start, end in itertools.pairwise(bounds):
        part = db.table("due_hashes", HASHES, least=start, greatest=end - 1)["text_hash"]
        found[filled : filled + len(part)] = part.to_numpy()
        filled += len(part)
    found.sort()
    return pa.table([found], schema=HASHES)


def folders(db: Database, corpus: Corpus, due: DueTexts) -> list[str]:
    """Where the texts are in the lake."""
    if due.size >= LARGE_SHARE * sum(folder.texts for folder in text_folders.named(db, corpus)):
        return texts.folders(db, corpus)
    return texts.folders_by_id(db, corpus, db.column("files_of_due_texts", corpus=corpus.id))


def _pending(db: Database, corpus: Corpus) -> _Pending:
    (found,) = db.rows("pending_checks", corpus=corpus.id)
    checks = found["ids"]
    if found["rows"] is None or found["rows"] > FEW_ROWS:
        return _Pending(checks, None)
    return _Pending(checks, array_literal(db.column("texts_of_pending_checks", checks=checks)))
