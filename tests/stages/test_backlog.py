import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.records import labelled, unlabelled

from textknn.errors import Skip
from textknn.stages import backlog
from textknn.store import review
from textknn.text.hashing import text_hashes

pytestmark = pytest.mark.postgres

LABELLED, BACKLOG = labelled("a", 30), unlabelled("u", 600)


@pytest.fixture
def tickets(tickets, monkeypatch):
    """630 texts, of which a run wants 90. So it reads the lowest seventh of the hashes."""
    monkeypatch.setattr(backlog, "TEXTS_WANTED", 90)
    tickets.add("a.jsonl", LABELLED + BACKLOG)
    return tickets


def lowest(rows, share):
    """The rows whose hashes lie in the lowest share of all 64-bit numbers."""
    hashes = text_hashes(pa.array([row["text"] for row in rows]))
    return [rows[at] for at in np.flatnonzero(hashes / 2**64 + 0.5 < share)]


def ids(rows):
    return {row["id"] for row in rows}


def test_a_run_reads_every_labelled_text_and_the_least_hashes_of_a_backlog(tickets):
    run_id = tickets.start()
    assert tickets.members(run_id).keys() == ids(LABELLED + lowest(BACKLOG, 1 / 7))
    assert tickets.sql("SELECT training + held_out, unlabelled FROM runs") == [(30, 600)]


def test_discovery_gets_as_many_texts_as_fill_its_sample(tickets):
    characters = sum(len(row["text"]) for row in LABELLED + BACKLOG)

    def read(**settings):
        return tickets.members(tickets.start(discover=True, **settings)).keys()

    assert read(sample_characters=characters // 2) == ids(LABELLED + lowest(BACKLOG, 0.35))
    assert len(read(sample_characters=characters)) == 630
    assert len(read(sample_characters=1000, min_word_count=5)) == 630
    assert len(read(sample_characters=1000, ranking="thresholds")) == 630


def test_near_copies_of_held_out_texts_in_the_sample_are_kept_apart(tickets):
    held_out = tickets.members(tickets.start(), "held_out")
    originals = [row for row in LABELLED if row["id"] in held_out]
    endings = "甲乙丙丁戊己"
    copies = [
        {"id": f"copy {row['id']} {end}", "text": row["text"] + end}
        for row in originals
        for end in endings
    ]
    tickets.add("copies.jsonl", copies)
    run_id = tickets.start()
    read = ids(copies) & tickets.members(run_id).keys()
    assert set() < read == tickets.members(run_id, "near_held_out").keys()


def test_a_corrected_text_is_read_whatever_its_hash(tickets):
    row = next(row for row in BACKLOG if row not in lowest(BACKLOG, 1 / 2))
    (text_hash,) = tickets.call(review.hashes_of, [row["id"]]).values()
    tickets.call(review.correct, {text_hash: "体育"}, "ann")
    assert tickets.members(tickets.start())[row["id"]] == "体育"
    assert tickets.sql("SELECT first_labels, unlabelled FROM runs") == [(1, 599)]


def test_a_night_is_skipped_until_the_sample_changes(tickets):
    tickets.retrain()
    with pytest.raises(Skip, match="nothing has changed"):
        tickets.start()
    tickets.add("v.jsonl", lowest(unlabelled("v", 40), 1 / 8))
    assert tickets.start()
