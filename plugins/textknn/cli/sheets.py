"""The review queue as a spreadsheet that a person fills in."""

import re
from collections.abc import Sequence
from dataclasses import asdict

import pyarrow as pa

from textknn import review_queue
from textknn.errors import InputError
from textknn.labels import label_of, shown
from textknn.readers.tables import read_table
from textknn.store import review
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.writers import write_table

ANSWER = "correct_label"
SHEET = pa.schema(
    [
        ("id", pa.string()),
        ("kind", pa.string()),
        ("text", pa.string()),
        ("label", pa.string()),
        ("suggested", pa.string()),
        ("confidence", pa.float64()),
        (ANSWER, pa.string()),
        ("key", pa.string()),
    ]
)
# The text's hash, with a letter first: a spreadsheet rounds long numbers and reshapes ids.
KEY = re.compile("t[0-9a-f]{16}")
LISTS = {
    "queue": review.queue,
    "unsure": review.unsure,
    "unanswered": review.unanswered,
    "conflicts": review.conflicts,
    "suspects": review.suspects,
}


def write_queue(db: Database, corpus: Corpus, path: str, lists: Sequence[str], limit: int) -> int:
    """Write up to `limit` texts of each of some LISTS, and none twice. Gives the number of rows."""
    if "queue" in lists:
        review_queue.update(db, corpus, patience=1)
    doubts: dict[int, review.Doubt] = {}
    for name in lists:
        for doubt in LISTS[name](db, corpus, Window(limit)):
            doubts.setdefault(doubt.text_hash, doubt)
    return write_table(path, [pa.Table.from_pylist(list(map(_row, doubts.values())), SHEET)])


def _row(doubt: review.Doubt) -> dict[str, object]:
    label = doubt.label or label_of(doubt.disputed)
    return {
        **asdict(doubt),
        "text": doubt.excerpt,
        "label": label and shown(label),
        "suggested": doubt.suggested and shown(doubt.suggested),
        "key": "t" + doubt.text_hash.to_bytes(8, signed=True).hex(),
    }


def read_corrections(db: Database, corpus: Corpus, path: str, new_classes: bool) -> dict[int, str]:
    """The filled-in labels by text hash. A row with no key is found by its id."""
    table = read_table(path)
    if ANSWER not in table.column_names or not {"key", "id"} & set(table.column_names):
        raise InputError(
            f"{path} needs the columns {ANSWER} and key or id. It has: "
            f"{', '.join(table.column_names)}."
        )
    rows = [{name: (cell or "").strip() for name, cell in row.items()} for row in table.to_pylist()]
    rows = [row for row in rows if row[ANSWER]]
    hashes = review.hashes_of(db, corpus, [row.get("id", "") for row in rows if not row.get("key")])
    spelled = review.spelled(db, corpus, (row[ANSWER] for row in rows), new_classes=new_classes)
    labels: dict[int, str] = {}
    for row in rows:
        text_hash = _hash_of_key(row["key"], path) if row.get("key") else hashes[row.get("id", "")]
        label = spelled[row[ANSWER]]
        if labels.setdefault(text_hash, label) != label:
            raise InputError(
                f"{path} gives the text of {row.get('id') or row['key']} two labels: "
                f"{shown(labels[text_hash])} and {shown(label)}."
            )
    return labels


def _hash_of_key(key: str, path: str) -> int:
    if not KEY.fullmatch(key):
        raise InputError(f"{path}: the key {key!r} has been edited. Empty it to go by the id.")
    return int.from_bytes(bytes.fromhex(key[1:]), signed=True)
