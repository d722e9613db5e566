"""Rows that share an id are versions of one record."""

import datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.readers.samples import ROWS, delimited, reading, records, save

from textknn.errors import InputError
from textknn.readers.duplicates import distinct

HEADER = ("id", "text", "label")


def learnt(source):
    batches = reading(source)
    table = pa.concat_tables(distinct(batches))
    return {row["text"]: row["label"] for row in table.to_pylist()}, batches.account


VERSION = st.fixed_dictionaries(
    {
        "id": st.sampled_from("ab"),
        "text": st.sampled_from("甲乙丙"),
        "label": st.sampled_from(["x", "y", None]),
        "date": st.none() | st.dates(datetime.date(2026, 3, 1), datetime.date(2026, 3, 2)),
    }
)


@given(st.lists(VERSION, min_size=1, max_size=5))
def test_the_later_day_wins_then_the_later_row_and_a_blank_takes_no_label_away(rows):
    latest = {}
    for row in sorted(rows, key=lambda row: row["date"] or datetime.date.min):
        latest[row["id"]] = row["text"], row["label"] or latest.get(row["id"], (None, None))[1]
    labels = {text: set() for text, _ in latest.values()}
    for text, label in latest.values():
        labels[text] |= {label} - {None}

    texts, account = learnt(rows)
    assert texts == {
        text: min(found) if len(found) == 1 else None for text, found in labels.items()
    }
    assert account.kept + account.duplicate + account.conflicting + account.unlabelled == len(rows)


@pytest.mark.parametrize("first_rows", [5, 15, 25])
def test_files_that_each_number_their_rows_lose_no_text(tmp_path, caplog, first_rows):
    parts = {"dev.csv": ROWS[:first_rows], "train.csv": ROWS[first_rows:]}
    files = {
        name: delimited([(n, *row) for n, row in enumerate(rows)], HEADER)
        for name, rows in parts.items()
    }
    assert learnt(save(tmp_path, files))[0] == dict(ROWS)
    assert "The ids are ignored" in caplog.text


def test_late_labels_beside_their_texts_label_them(tmp_path):
    tickets = delimited([(1, "路灯", ""), (2, "井盖", "旧"), (3, "堵车", "交通")], HEADER)
    source = save(tmp_path, {"a.csv": "id,label\n1,城建\n2,新\n3,\n9,无\n", "b.csv": tickets})
    texts, account = learnt(source)
    assert texts == {"路灯": "城建", "井盖": "新", "堵车": "交通"}
    assert (account.read, account.kept, account.duplicate) == (7, 3, 3)
    assert account.items == [("a.csv", 5, "a label for an id that no text has")]
    with pytest.raises(InputError, match=r"a\.csv: it has ids and labels, but no text"):
        records(source, "text")
    with pytest.raises(InputError, match="no texts"):
        learnt(source / "a.csv")
