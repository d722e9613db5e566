"""The local engine past its memory budgets, which are made tiny here."""

from collections import Counter

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textknn.engine import local, open_engine
from textknn.engine.base import gathered, sliced

COUNTS = pa.schema({"word": pa.string(), "count": pa.int64()})
ROWS = st.lists(st.tuples(st.text("甲乙丙", max_size=2), st.integers(-9, 9)), max_size=12)
BATCHES = st.lists(ROWS, max_size=8)
BYTES = st.integers(1, 400)


def table(rows):
    return pa.Table.from_pylist([{"word": word, "count": count} for word, count in rows], COUNTS)


def rows_of(batches):
    return [(row["word"], row["count"]) for batch in batches for row in batch.to_pylist()]


@given(batches=BATCHES, memory=BYTES, merge=BYTES)
def test_sums_are_the_same_whatever_is_spilled_and_however_often_merged(batches, memory, merge):
    expected = Counter()
    for word, count in rows_of(map(table, batches)):
        expected[word] += count
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local, "MEMORY_BYTES", memory)
        patch.setattr(local, "MERGE_BYTES", merge)
        with open_engine("local") as engine:
            sums = engine.load(map(table, batches), COUNTS).cache().sum_by("word")
            assert sorted(rows_of(sums.batches())) == sorted(expected.items())


def test_a_cache_past_the_budget_is_computed_once_and_not_held_in_memory(monkeypatch):
    monkeypatch.setattr(local, "MEMORY_BYTES", 1000)
    computed = []

    def inflated(batch):
        computed.append(batch)
        return table([("词" * 100_000, batch["count"][0].as_py())])

    with open_engine("local") as engine:
        batches = (table([("词", number)]) for number in range(20))
        cached = engine.load(batches, COUNTS).map(inflated, COUNTS).cache()
        before = pa.total_allocated_bytes()
        for _ in range(2):
            assert [count for _, count in rows_of(cached.batches())] == list(range(20))
        assert pa.total_allocated_bytes() - before < 100_000
    assert len(computed) == 20


@given(batches=BATCHES, size=BYTES)
def test_slicing_and_gathering_keep_every_row_in_order(batches, size):
    slices = list(sliced(map(table, batches), size))
    assert all(piece.num_rows for piece in slices)
    groups = list(gathered(slices, size))
    assert all(sum(piece.nbytes for piece in group) > size for group in groups[:-1])
    assert [row for group in groups for row in rows_of(group)] == rows_of(map(table, batches))
