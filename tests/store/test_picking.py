import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.records import labelled, unlabelled

from textknn.engine.local import LocalEngine
from textknn.store import picking, queues
from textknn.store.lake import LakeDamage
from textknn.text.hashing import text_hashes
from textknn.text.near_duplicates import signatures

pytestmark = pytest.mark.postgres


def by_hash(rows):
    texts = pa.array([row["text"] for row in rows])
    return pa.table({"text_hash": text_hashes(texts), "text": texts}).sort_by("text_hash")


@pytest.fixture
def stored(tickets):
    """The texts of three folders."""
    files = [unlabelled(name, 40) for name in "uvw"]
    for number, rows in enumerate(files):
        tickets.add(f"{number}.jsonl", rows)
    return by_hash([row for rows in files for row in rows])


@pytest.mark.parametrize("count", [0, 1, 20, 100, 120])
def test_few_texts_or_many_come_with_their_own_bodies_and_signatures(tickets, stored, count):
    chosen = stored.take(np.sort(np.random.default_rng(count).permutation(120)[:count]))
    wanted = chosen.select(["text_hash"]).append_column("place", [np.arange(count)])
    with LocalEngine() as engine:
        found = tickets.call(picking.dataset, engine, wanted).collect().sort_by("place")
    assert found.select(chosen.column_names).to_pylist() == chosen.to_pylist()
    keys = tickets.call(picking.signatures, chosen["text_hash"].to_numpy())
    assert keys.to_pylist() == signatures(chosen["text"]).to_pylist()


def test_a_folder_that_has_lost_rows_is_damage_and_not_fewer_texts(tickets, stored):
    tickets.sql("UPDATE text_files SET texts = texts + 1")
    with LocalEngine() as engine, pytest.raises(LakeDamage, match="should have 41"):
        tickets.call(picking.dataset, engine, stored.select(["text_hash"]))


@pytest.mark.parametrize("size", [1, 5, 12, 50])
def test_the_queue_finds_the_least_hashes_among_texts_that_are_mostly_labelled(tickets, size):
    rows = unlabelled("u", 12)
    tickets.add("a.jsonl", labelled("a", 200) + rows)
    least = by_hash(rows)["text_hash"].to_pylist()[:size]
    assert tickets.call(queues.unlabelled_sample, size).tolist() == least
