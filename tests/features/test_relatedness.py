import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.features.sparse import random_dense, to_dense, to_rows

from textknn.features.relatedness import RELATED_WORDS, affinity, related_words
from textknn.knn.relatedness import Relatedness

PARAGRAPHS = to_rows([[1, 1, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1]])


def test_worked_values():
    fitted = Relatedness(*related_words(PARAGRAPHS, 3, least=1), rho=2)
    expected = np.array([[0, 2 / 3, 1 / 4], [2 / 3, 0, 1 / 3], [1 / 4, 1 / 3, 0]])
    assert to_dense(fitted.related, 3) == pytest.approx(expected)
    document = to_rows([[1, 1, 1]])
    assert affinity(document, fitted.related) == pytest.approx([11 / 24, 1 / 2, 7 / 24])
    weights = np.array([1 + 11 / 12, 2, 1 + 7 / 12])
    assert fitted.embed(document).values == pytest.approx(weights / np.linalg.norm(weights))


def test_a_one_word_document_keeps_its_weight():
    fitted = Relatedness(*related_words(PARAGRAPHS, 3, least=1), rho=2)
    assert fitted.embed(to_rows([[0, 1, 0]])).values == pytest.approx([1])


@given(st.integers(0, 10_000), st.integers(1, 3), st.sampled_from([10, 100]))
def test_each_word_keeps_its_strongest_ties_of_the_dense_formula(seed, least, width):
    present = (random_dense(seed, 30, width) > 0).astype(float)
    both = present.T @ present
    each = both.diagonal()
    expected = np.where(both >= least, both / np.maximum(each + each[:, None] - both, 1), 0)
    np.fill_diagonal(expected, 0)
    np.put_along_axis(expected, np.argsort(-expected, kind="stable")[:, RELATED_WORDS:], 0, axis=1)
    related = related_words(to_rows(present), width, least)
    assert np.allclose(to_dense(related, width), expected)
