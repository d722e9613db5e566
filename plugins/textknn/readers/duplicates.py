"""Each text once, chosen by content and never by position."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.account import MOST_EXAMPLES, Account, Conflict
from textknn.readers.reading import Reading
from textknn.readers.schemas import with_labels
from textknn.readers.versions import latest_versions, numbered, repeated, united_labels
from textknn.spool import Spool
from textknn.text.hashing import exact_hashes

log = logging.getLogger(__name__)


def distinct(reading: Reading) -> Iterator[pa.Table]:
    """Batches in TEXTS. A text that has two labels comes with none, and is reported.

    Where a text may have several classes, it comes with those of all its rows instead.
    The whole source is read, and `reading.account` is complete, before the first batch.
    """
    with Spool() as spool:
        hashes, has_label = [np.empty(0, np.int64)], [np.empty(0, bool)]
        for texts in latest_versions(reading):
            spool.append(texts)
            hashes.append(texts["text_hash"].to_numpy())
            has_label.append(pc.is_valid(texts["label"]).to_numpy())
        account, labelled = reading.account, np.concatenate(has_label)
        is_copy = repeated(np.concatenate(hashes))
        keep, conflicting, united = ~is_copy, np.zeros(len(is_copy), bool), None
        if is_copy.any():
            copies = _copies(spool, is_copy)
            keep[_first_rows(copies)] = True
            if reading.recipe.labels.several:
                united = united_labels(copies, "text_hash")
            else:
                conflicting[_rows_in_conflict(copies, account)] = True
        account.kept = int((keep & ~conflicting & labelled).sum())
        account.unlabelled = int((keep & ~labelled).sum())
        account.conflicting = int(conflicting.sum())
        account.duplicate += int((~keep & ~conflicting).sum())
        log.info(account.summary())
        for conflict in account.conflicts[:3]:
            log.warning("One text, two labels, so neither is learnt: %s", conflict)
        if account.conflicts:
            log.warning("If a text may have several labels, say so with --label-separator '|'.")
        for texts, rows in numbered(spool.drain()):
            texts = with_labels(texts, pc.if_else(conflicting[rows], None, texts["label"]))
            if united is not None:
                found = united["label"].take(pc.index_in(texts["text_hash"], united["text_hash"]))
                texts = with_labels(texts, pc.coalesce(found, texts["label"]))
            if keep[rows].any():
                yield texts if keep[rows].all() else texts.filter(keep[rows])


def _copies(spool: Spool, is_copy: np.ndarray) -> pa.Table:
    """The rows whose text comes more than once, with their positions and without their texts."""
    parts = []
    for texts, rows in numbered(spool):
        texts = texts.append_column("row", [rows]).filter(is_copy[rows])
        texts = texts.append_column("unlabelled", pc.is_null(texts["label"]))
        texts = texts.append_column("spelling", [exact_hashes(texts["text"])])
        parts.append(texts.append_column("id_hash", [exact_hashes(texts["id"])]).drop("text"))
    return pa.concat_tables(parts)


def _first_rows(copies: pa.Table) -> np.ndarray:
    """The position of the row that stands for each text. It has a label if any of them has."""
    order = [(name, "ascending") for name in ("unlabelled", "spelling", "id_hash")]
    groups = copies.sort_by(order).group_by("text_hash", use_threads=False)
    return groups.aggregate([("row", "first")])["row_first"].to_numpy()


def _rows_in_conflict(copies: pa.Table, account: Account) -> np.ndarray:
    """The positions of the rows whose text has several labels. The account gets examples."""
    groups = copies.group_by("text_hash", use_threads=False)
    texts = groups.aggregate([("label", "count_distinct")])
    disputed = texts.filter(pc.field("label_count_distinct") > 1)["text_hash"]
    copies = copies.filter(pc.is_in(copies["text_hash"], disputed))
    found: dict[int, Conflict] = {}
    for row in copies.drop_null().to_pylist():
        if row["text_hash"] in found or len(found) < MOST_EXAMPLES:
            conflict = found.setdefault(row["text_hash"], Conflict({}))
            conflict.ids_by_label.setdefault(row["label"], row["id"])
    account.conflicts = list(found.values())
    return copies["row"].to_numpy()
