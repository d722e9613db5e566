from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize
from tests.features.sparse import examples, random_dense, to_dense, to_rows

from textknn.knn.centroids import grouped
from textknn.knn.search import Index

VECTORS, LABELS = normalize(random_dense(0, 30, 20, 0.5)), np.arange(30) // 10


@pytest.mark.parametrize("grouping", ["chunks", "kmeans"])
def test_groups_of_one_are_the_texts(grouping):
    assert np.allclose(
        to_dense(grouped(examples(VECTORS, LABELS), 20, grouping, 1)[0].rows, 20), VECTORS
    )


@pytest.mark.parametrize("grouping", ["chunks", "kmeans"])
def test_one_group_a_class_is_its_centroid(grouping):
    centres, _ = grouped(examples(VECTORS, LABELS), 20, grouping, 10)
    assert centres.labels.tolist() == [0, 1, 2]
    assert np.allclose(to_dense(centres.rows, 20), normalize(VECTORS.reshape(3, 10, 20).mean(1)))


def test_kmeans_parts_two_topics_that_chunks_mix():
    topics = np.eye(2)[[0, 0, 1, 1, 1, 0]]
    chunks, means = (
        grouped(examples(topics, [0] * 6), 2, how, 3)[0] for how in ("chunks", "kmeans")
    )
    assert np.allclose(to_dense(chunks.rows, 2), normalize([[2, 1], [1, 2]]))
    assert np.allclose(to_dense(means.rows, 2), np.eye(2))


def after_leaving(index, groups, leaving):
    """The index and groups without these rows of VECTORS, whose hashes are their numbers."""
    vectors = {text: to_rows(VECTORS).row(text) for text in leaving}
    index, groups = groups.without(index, np.array(leaving), vectors)
    return index.without(np.array(leaving)), groups


@given(st.permutations(range(30)), st.integers(1, 29), st.sampled_from(["chunks", "kmeans"]))
def test_a_centre_that_texts_have_left_is_the_mean_of_the_others(order, count, grouping):
    centres, groups = grouped(examples(VECTORS, LABELS), 20, grouping, 4)
    members = [groups.hashes[groups.centres == centre] for centre in range(len(centres.hashes))]
    leaving = order[:count]
    index = Index.of(centres, 20)
    for some in (leaving[::2], leaving[1::2]):
        index, groups = after_leaving(index, groups, some)
    found = to_dense(index.vectors(np.arange(index.size)), 20)
    for centre, texts in enumerate(members):
        staying = [text for text in texts if text not in leaving]
        assert np.allclose(found[centre], normalize([VECTORS[staying].sum(axis=0)]), atol=1e-3)
        if staying:
            assert (index.hashes[centre], index.ids[centre].as_py()) == (
                staying[0],
                str(staying[0]),
            )


def test_without_the_length_of_a_sum_a_term_of_the_texts_own_gives_it_away():
    vectors = normalize([[2, 1, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1]])
    centres, groups = grouped(examples(vectors, [0] * 3, hashes=[7, 8, 9]), 4, "chunks", 3)
    assert centres.hashes.tolist() == [7]
    as_in_format_1 = replace(groups, lengths=None)
    index, _ = as_in_format_1.without(Index.of(centres, 4), [7], {7: to_rows(vectors).row(0)})
    expected = normalize([vectors[1:].sum(axis=0)])
    assert np.allclose(to_dense(index.vectors(np.arange(1)), 4), expected, atol=1e-6)
