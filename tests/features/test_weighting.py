import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from tests.features.sparse import random_dense, to_dense, to_rows

from textknn.features.weighting import Vocabulary, heaviest, normalise

seeds = st.integers(0, 10_000)


@given(seeds)
def test_tf_idf_is_scikit_learns(seed):
    counts = np.ceil(random_dense(seed, 8, 10) ** 4 * 400)
    features = pa.table({"term": [f"词{n}" for n in range(10)], "documents": (counts > 0).sum(0)})
    weighted = Vocabulary.of(features, 8).weighted(to_rows(counts))
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    assert to_dense(weighted, 10) == pytest.approx(expected, abs=1e-6)


def test_each_kind_of_term_gets_its_own_share_of_the_length():
    features = pa.table({"term": ["路灯", "c:路", "c:灯"], "documents": [1, 1, 1]})
    weighted = Vocabulary.of(features, 1).weighted(to_rows([[9, 1, 1]]))
    assert weighted.values == pytest.approx(np.array([0.8, 0.5**0.5, 0.5**0.5]) / 1.64**0.5)


@given(seeds, st.integers(1, 12))
def test_heaviest_keeps_the_greatest_and_the_earlier_of_equals(seed, most):
    dense = np.ceil(random_dense(seed, 6, 20, 0.6) * 5)
    scale = np.random.default_rng(seed).integers(1, 3, 20).astype(np.float32)
    expected = dense * scale
    np.put_along_axis(expected, np.argsort(-expected, kind="stable")[:, most:], 0, axis=1)
    found = heaviest(to_rows(dense), scale, most)
    assert (to_dense(found, 20) == expected).all()
    assert normalise(found) == pytest.approx(np.linalg.norm(expected, axis=1), abs=1e-6)
    assert to_dense(found, 20) == pytest.approx(normalize(expected), abs=1e-6)
