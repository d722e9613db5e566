"""Each text once, chosen by content and never by position."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.account import MOST_EXAMPLES, Account, Conflict
from textknn.readers.reading import Reading
from textknn.readers.schemas import with_labels
from textknn.readers.versions import latest_versions, numbered, repeated
from textknn.spool import Spool
from textknn.text.hashing import exact_hashes

log = logging.getLogger(__name__)


def distinct(reading: Reading) -> Iterator[pa.Table]:
    """Batches in TEXTS. A text that has two labels comes with none, and is reported.

    The whole source is read, and `reading.account` is complete, before the first batch.
    """
    with Spool() as spool:
        hashes, has_label = [np.empty(0, np.int64)], [np.empty(0, bool)]
        for texts in latest_versions(reading):
            spool.append(texts)
            hashes.append(texts["text_hash"].to_numpy())
            has_label.append(pc.is_valid(texts["label"]).to_numpy())
        account, labelled = reading.account, np.concatenate(has_label)
        keep, conflicting = _choose(spool, repeated(np.concatenate(hashes)), account)
        account.kept = int((keep & ~conflicting & labelled).sum())
        account.unlabelled = int((keep & ~labelled).sum())
        account.conflicting = int(conflicting.sum())
        account.duplicate += int((~keep & ~conflicting).sum())
        log.info(account.summary())
        for conflict in account.conflicts[:3]:
            log.warning("One text, two labels, so neither is learnt: %s", conflict)
        for texts, rows in numbered(spool.drain()):
            texts = with_labels(texts, pc.if_else(conflicting[rows], None, texts["label"]))
            if keep[rows].any():
                yield texts if keep[rows].all() else texts.filter(keep[rows])


def _choose(spool: Spool, is_copy: np.ndarray, account: Account) -> tuple[np.ndarray, np.ndarray]:
    """Which rows stand for their texts, and which are of a text in conflict."""
    keep, conflicting = ~is_copy, np.zeros(len(is_copy), bool)
    if not is_copy.any():
        return keep, conflicting
    parts = []
    for texts, rows in numbered(spool):
        texts = texts.append_column("row", [rows]).filter(is_copy[rows])
        texts = texts.append_column("unlabelled", pc.is_null(texts["label"]))
        texts = texts.append_column("spelling", [exact_hashes(texts["text"])])
        parts.append(texts.append_column("id_hash", [exact_hashes(texts["id"])]).drop("text"))
    order = [(name, "ascending") for name in ("unlabelled", "spelling", "id_hash")]
    copies = pa.concat_tables(parts)
    groups = copies.sort_by(order).group_by("text_hash", use_threads=False)
    texts = groups.aggregate([("row", "first"), ("label", "count_distinct")])
    keep[texts["row_first"].to_numpy()] = True
    disputed = texts.filter(pc.field("label_count_distinct") > 1)["text_hash"]
    copies = copies.filter(pc.is_in(copies["text_hash"], disputed))
    conflicting[copies["row"].to_numpy()] = True

    found: dict[int, Conflict] = {}
    for row in copies.drop_null().to_pylist():
        if row["text_hash"] in found or len(found) < MOST_EXAMPLES:
            conflict = found.setdefault(row["text_hash"], Conflict({}))
            conflict.ids_by_label.setdefault(row["label"], row["id"])
    account.conflicts = list(found.values())
    return keep, conflicting
