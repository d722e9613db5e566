import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from tests.features.sparse import examples, random_dense, to_dense, to_rows

from textknn.knn.search import Index

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("shard_rows", [7, 1000])
def test_finds_scikit_learns_neighbours(shard_rows):
    train, queries = (normalize(random_dense(seed, 400, 60)) for seed in (1, 2))
    index = Index.of(examples(train, np.arange(400) // 150), 60, shard_rows)
    found = index.search(to_rows(queries), 10)
    distances, numbers = (
        NearestNeighbors(n_neighbors=10, metric="cosine").fit(train).kneighbors(queries)
    )
    assert (found.numbers == numbers).all()
    assert np.allclose(found.similarities, 1 - distances, atol=1e-6)


@given(seeds, st.integers(1, 40), st.integers(1, 50))
def test_bonus_and_ties_match_a_full_sort_under_any_sharding(seed, shard_rows, k):
    random = np.random.default_rng(seed)
    train, queries = (np.ceil(random_dense(seed + n, 30, 6) * 2) for n in (0, 1))
    labels, hashes = np.sort(random.integers(0, 3, 30)), random.permutation(30) - 15
    bonus = random.integers(0, 3, (30, 3)).astype(np.float32)
    found = Index.of(examples(train, labels, hashes), 6, shard_rows).search(
        to_rows(queries), k, bonus
    )
    for numbers, products, extra in zip(found.numbers, queries @ train.T, bonus, strict=True):
        order = np.lexsort((hashes, -products - extra[labels]))
        assert numbers[numbers >= 0].tolist() == order[products[order] > 0][:k].tolist()


@given(seeds, st.integers(1, 12))
def test_a_documents_vector_can_be_read_back(seed, shard_rows):
    train = random_dense(seed, 10, 8)
    index = Index.of(examples(train, [0] * 10), 8, shard_rows)
    assert (to_dense(index.vectors(np.array([1, 4, 9])), 8) == train[[1, 4, 9]]).all()
    documents, every_term = np.array([7, 0, 7]), to_rows(np.ones((3, 8)))
    assert (index.weights(documents, every_term).reshape(3, 8) == train[documents]).all()
