"""Each text once, chosen by content and never by position."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.account import MOST_EXAMPLES, Account, Conflict
from textknn.readers.reading import Reading
from textknn.readers.schemas import TEXTS
from textknn.spool import Spool
from textknn.text.hashing import exact_hashes

log = logging.getLogger(__name__)


def distinct(reading: Reading) -> Iterator[pa.Table]:
    """Batches in TEXTS. A text that has two labels comes with none, and is reported.

    The whole source is read, and `reading.account` is complete, before the first batch.
    """
    account = reading.account
    with Spool() as spool:
        hashes, unlabelled = [np.empty(0, np.int64)], 0
        for records in reading:
            texts = records.select(TEXTS.names)
            if texts["text"].null_count:
                texts = texts.filter(pc.is_valid(texts["text"]))
            spool.append(texts)
            hashes.append(texts["text_hash"].to_numpy())
            unlabelled += texts["label"].null_count
        repeated = _repeated(np.concatenate(hashes))
        del hashes
        account.unlabelled, account.kept = unlabelled, len(repeated) - unlabelled
        keep, conflicting = ~repeated, np.zeros(len(repeated), bool)
        if repeated.any():
            keep[repeated], conflicting[repeated] = _choose(spool, repeated, account)
            account.conflicts = _conflicts(spool, conflicting)
        log.info(account.summary())
        for conflict in account.conflicts[:3]:
            log.warning("One text, two labels, so neither is learnt: %s", conflict)
        for texts, rows in _numbered(spool.drain()):
            if conflicting[rows].any():
                labels = pc.if_else(conflicting[rows], None, texts["label"])
                texts = texts.set_column(TEXTS.get_field_index("label"), "label", labels)
            if keep[rows].any():
                yield texts if keep[rows].all() else texts.filter(keep[rows])


def _numbered(batches: Iterator[pa.Table]) -> Iterator[tuple[pa.Table, slice]]:
    start = 0
    for batch in batches:
        yield batch, slice(start, start + batch.num_rows)
        start += batch.num_rows


def _repeated(hashes: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)
    twice = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    return pc.is_in(pa.array(hashes), pa.array(twice)).to_numpy(zero_copy_only=False)


def _choose(spool: Spool, repeated: np.ndarray, account: Account) -> tuple[np.ndarray, np.ndarray]:
    """For the repeated rows: which stands for its text, and which are of a text in conflict."""
    hashes, labels, spellings, ids = keys = np.empty((4, repeated.sum()), np.int64)
    filled = 0
    for texts, rows in _numbered(iter(spool)):
        same = texts.filter(repeated[rows])
        part = keys[:, filled : filled + same.num_rows]
        part[0] = same["text_hash"].to_numpy()
        part[1:] = [exact_hashes(same[name]) for name in ("label", "text", "id")]
        filled += same.num_rows
    has_label = labels != 0
    order = np.lexsort((ids, spellings, ~has_label, hashes))
    is_first = np.r_[True, np.diff(hashes[order]) != 0]
    firsts = order[is_first]
    first_of = np.empty_like(order)
    first_of[order] = firsts[np.cumsum(is_first) - 1]
    keep, conflicting = np.zeros((2, len(order)), bool)
    keep[firsts] = True
    conflicting[first_of[has_label & (labels != labels[first_of])]] = True
    conflicting = conflicting[first_of]

    account.conflicting = int(conflicting.sum())
    account.duplicate = int((~keep & ~conflicting).sum())
    left_out = ~keep | conflicting
    account.kept -= int((left_out & has_label).sum())
    account.unlabelled -= int((left_out & ~has_label).sum())
    return keep, conflicting


def _conflicts(spool: Spool, conflicting: np.ndarray) -> list[Conflict]:
    found: dict[int, Conflict] = {}
    for texts, rows in _numbered(iter(spool)) if conflicting.any() else ():
        part = texts.select(["text_hash", "label", "id"]).filter(conflicting[rows]).drop_null()
        for text_hash, label, id in zip(*part.to_pydict().values(), strict=True):
            if text_hash in found or len(found) < MOST_EXAMPLES:
                found.setdefault(text_hash, Conflict({})).ids_by_label.setdefault(label, id)
    return list(found.values())
