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
