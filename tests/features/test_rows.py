import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.features.sparse import random_dense, to_dense, to_rows

from textknn.features.rows import Rows, chunks


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(1, 12))
def test_each_operation_agrees_with_numpy(seed, height, width):
    dense, random = random_dense(seed, height, width), np.random.default_rng(seed)
    rows = to_rows(dense)
    numbers = random.integers(0, height, 5)
    assert (to_dense(rows.take(numbers), width) == dense[numbers]).all()
    assert (to_dense(rows.transposed(width), height) == dense.T).all()
    halves = [rows.part(span) for span in chunks(height, 1 + height // 2)]
    assert (to_dense(Rows.stacked(halves), width) == dense).all()
    weights = random.random((width, 3), np.float32)
    assert rows.dot(weights) == pytest.approx(dense @ weights, abs=1e-5)
    kept = random.random(width) < 0.5
    renumbered = rows.renumbered(np.where(kept, np.cumsum(kept) - 1, -1))
    assert (to_dense(renumbered, kept.sum()) == dense[:, kept]).all()
    assert (to_dense(rows.only(kept), width) == dense * kept).all()
    overwritten = rows.renumbered(np.where(kept, np.cumsum(kept) - 1, -1), overwrite=True)
    assert (to_dense(overwritten, kept.sum()) == dense[:, kept]).all()
