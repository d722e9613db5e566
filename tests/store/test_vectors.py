"""The lake's vectors, with made-up numbers. In tests/encoder a real network makes them."""

import logging

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tests.fixtures.lake import checked, cli, cut_short
from tests.fixtures.records import labelled

from textknn.encoder import Encoder
from textknn.encoder.vectors import to_column, to_rows
from textknn.erasure.records import erase
from textknn.store import sweeping, vector_files, vectors
from textknn.store.vectors import StoredVectors

ENCODER = Encoder("/encoders/one", "sha256:1", dimensions=2, most_tokens=128)
OTHER = Encoder("/encoders/two", "sha256:2", dimensions=2, most_tokens=128)
WITH_A_NUMBER = {"id": "phone", "text": "球迷想看比赛，请回电13812345678", "label": "体育"}


def vectors_for(hashes):
    """A vector that tells which text it is of."""
    rows = np.array([[text % 1000, text % 997] for text in hashes])
    return pa.table({"text_hash": pa.array(hashes, pa.int64()), "vector": to_column(rows)})


def files(corpus):
    return sorted(corpus.lake.glob("v1/*/vectors/*/*"))


def in_the_lake(corpus):
    tables = map(pq.read_table, files(corpus))
    return sorted(text for table in tables for text in table["text_hash"].to_pylist())


def use(corpus, run, encoder):
    corpus.call(lambda db, _: vectors.note_encoder(db, run, encoder))


@pytest.fixture
def hashes(tickets):
    """The hash of each record. A run has begun, and has stored their vectors in two files."""
    tickets.add("a.jsonl", [*labelled("a", 30), WITH_A_NUMBER])
    by_id = dict(tickets.sql("SELECT id, text_hash FROM records"))
    use(tickets, tickets.start(), ENCODER)
    stored = list(by_id.values())
    for some in stored[:10], stored[10:]:
        tickets.call(vectors.save, ENCODER, vectors_for(some))
    return by_id


def test_only_the_wanted_texts_get_their_vectors(tickets, hashes):
    first, second, third = hashes["a-29"], hashes["a-0"], hashes["a-15"]
    texts = pa.table({"text_hash": [first, 7, second, third, first]})
    wanted = np.sort([first, 7, third])

    def attached(encoder):
        stored = tickets.call(lambda _, corpus: StoredVectors(corpus, encoder))
        return stored.attach(texts, wanted)["vector"]

    found = attached(ENCODER)
    assert found.is_valid().to_pylist() == [True, False, False, True, True]
    expected = [[text % 1000, text % 997] for text in (first, third, first)]
    assert to_rows(found.drop_null(), 2).tolist() == expected
    assert attached(OTHER).null_count == 5


def test_erasing_removes_a_vector_and_a_task_under_way_cannot_bring_it_back(tickets, hashes):
    erase("tickets", ["a-3"])
    assert cli("erase", "--corpus", "tickets", "--text", "13812345678", "--yes").exit_code == 0
    gone = [hashes.pop("a-3"), hashes.pop("phone")]
    assert in_the_lake(tickets) == sorted(hashes.values())

    tickets.call(vectors.save, ENCODER, vectors_for(gone))
    assert in_the_lake(tickets) == sorted(hashes.values())


def test_masking_removes_the_vectors_of_the_texts_that_it_changes(tickets, hashes):
    tickets.configure(mask_texts=True)
    tickets.add("b.jsonl", labelled("b", 3))
    del hashes["phone"]
    assert in_the_lake(tickets) == sorted(hashes.values())


def test_a_sweep_merges_small_files_and_deletes_what_killed_tasks_left(tickets, hashes):
    for text in list(hashes.values())[: vector_files.MOST_SMALL_FILES]:
        tickets.call(vectors.save, ENCODER, vectors_for([text]))
    unfinished = files(tickets)[0].with_name(".textknn-0123456789abcdef.tmp")
    unfinished.write_bytes(b"PAR1")
    assert checked()["ok"]

    tickets.call(sweeping.sweep)
    (merged,) = files(tickets)
    assert pq.read_table(merged).equals(vectors_for(sorted(hashes.values())))


def test_an_encoders_vectors_go_once_no_run_can_use_them(tickets, hashes):
    # This stops the run. The next one should not have to begin again.
    erase("tickets", ["a-0"])
    assert len(in_the_lake(tickets)) == len(hashes) - 1

    later = tickets.start()
    use(tickets, later, OTHER)
    tickets.call(vectors.save, OTHER, vectors_for([hashes["a-1"]]))
    tickets.finish(later)
    assert [file.parent.name for file in files(tickets)] == [OTHER.key]


def test_a_damaged_file_is_passed_over_named_and_repaired(tickets, hashes, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("textknn"), "propagate", True)
    damaged, sound = files(tickets)
    cut_short(damaged)
    stored = tickets.call(lambda _, corpus: StoredVectors(corpus, ENCODER))
    assert stored.hashes.tolist() == sorted(pq.read_table(sound)["text_hash"].to_pylist())
    assert f"Passed over {damaged}" in caplog.text

    (problem,) = checked()["problems"]
    assert (problem["kind"], problem["location"]) == ("vectors", str(damaged))
    repaired = checked("--repair")
    assert repaired["ok"]
    assert repaired["repairs"]["deleted_vector_files"] == 1
    assert files(tickets) == [sound]
