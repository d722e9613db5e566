import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from textknn.engine.parquet import parquet_files, read_share, write_batches
from textknn.engine.shares import shared_out


@given(st.lists(st.integers(1, 500), max_size=6), st.integers(1, 12), st.integers(0, 40))
def test_the_shares_have_each_row_once_and_in_order(sizes, count, rows):
    tasks = shared_out({str(name): size for name, size in enumerate(sizes)}, count)
    found = [(share.name, row) for task in tasks for share in task for row in share.rows(rows)]
    assert found == [(str(name), row) for name in range(len(sizes)) for row in range(rows)]
    assert len(tasks) == count
    assert all(sum(s.stop - s.start for s in task) < sum(sizes) / count + 1 for task in tasks)


def test_shares_may_begin_and_end_inside_row_groups(tmp_path):
    table = pa.table({"number": range(100)})
    write_batches([table[:30], table[30:31], table[31:]], table.schema, str(tmp_path / "a"))
    tasks = shared_out(parquet_files(str(tmp_path / "a")), 7)
    parts = [part for task in tasks for share in task for part in read_share(share, table.schema)]
    assert pa.concat_tables(parts) == table
