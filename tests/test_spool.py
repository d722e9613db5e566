import tracemalloc

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from textknn.spool import MemoryBudget, Spool


@given(sizes=st.lists(st.integers(0, 20), max_size=10), budget=st.integers(0, 400))
def test_batches_come_back_in_order_even_to_passes_that_overlap(sizes, budget):
    batches = [pa.table({f"column {n}": list(range(size))}) for n, size in enumerate(sizes)]
    with Spool(MemoryBudget(budget)) as spool:
        for batch in batches:
            spool.append(batch)
        assert list(zip(spool, spool, strict=True)) == [(batch, batch) for batch in batches]
        assert list(spool.drain()) == batches


def test_a_column_that_is_kept_does_not_hold_its_whole_batch_in_memory():
    text = "路灯坏了" * 100_000
    batch = pa.table({"text": [text], "text_hash": [7]})
    with Spool(MemoryBudget(0)) as spool:
        for _ in range(10):
            spool.append(batch)
        assert list(spool) == [batch] * 10
        tracemalloc.start()
        kept = [each["text_hash"] for each in spool]
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert kept == [batch["text_hash"]] * 10
    assert held < batch.nbytes
