from collections import defaultdict

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st
from tests.readers.samples import ROWS

from textknn import spool
from textknn.readers.duplicates import distinct
from textknn.readers.formats import chunk
from textknn.readers.reading import Reading


def distinct_rows(source):
    reading = Reading(source)
    table = pa.concat_tables(distinct(reading)).sort_by("text_hash")
    return table.select(["id", "text", "label"]).to_pylist(), reading.account


def test_a_text_under_two_labels_is_reported_and_has_neither(caplog):
    rows = [
        {"id": "T1", "text": "校车", "label": "教育"},
        {"id": "T2", "text": "校车", "label": "交通"},
    ]
    (text,), account = distinct_rows(rows)
    assert text["label"] is None
    assert (account.conflicting, account.kept) == (2, 0)
    assert "T2 is 交通 but T1 is 教育" in caplog.text


ROW = st.tuples(
    st.sampled_from(["甲", "甲 乙", "甲乙", "丙", "丁"]), st.sampled_from(["a", "b", None])
)


@given(st.lists(ROW, min_size=1, max_size=12), st.randoms())
def test_counts_add_up_and_row_order_is_irrelevant(pairs, random):
    rows = [{"id": n, "text": text, "label": label} for n, (text, label) in enumerate(pairs)]
    rows.append({"id": 99, "text": "", "label": "a"})
    texts, account = distinct_rows(rows)

    groups = defaultdict(list)
    for text, label in pairs:
        groups[text.replace(" ", "")].append(label)
    labels = {text: set(group) - {None} for text, group in groups.items()}
    assert {row["text"].replace(" ", ""): row["label"] for row in texts} == {
        text: min(found) if len(found) == 1 else None for text, found in labels.items()
    }
    assert len(texts) == len(groups)
    assert account.counts() == {
        "read": len(rows),
        "kept": sum(len(found) == 1 for found in labels.values()),
        "duplicate": sum(len(groups[text]) - 1 for text in groups if len(labels[text]) < 2),
        "conflicting": sum(len(groups[text]) for text in groups if len(labels[text]) > 1),
        "unlabelled": sum(not found for found in labels.values()),
        "set_aside": 1,
        "damaged": 0,
    }
    random.shuffle(rows)
    assert distinct_rows(rows)[0] == texts


def test_spilling_to_disk_changes_nothing(monkeypatch):
    rows = [*ROWS, *ROWS[:7], (ROWS[9][0], "另一类")]
    in_memory = distinct_rows(rows)
    monkeypatch.setattr(chunk, "CHUNK_ROWS", 4)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    assert distinct_rows(rows) == in_memory
