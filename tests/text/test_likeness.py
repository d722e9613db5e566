import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from textknn.text.likeness import character_vectors


@pytest.mark.parametrize("seed", range(5))
def test_texts_are_as_similar_as_under_scikit_learns_tf_idf(seed):
    chance = random.Random(seed)
    texts = [
        "".join(chance.choices("噪音扰民 \nAa\0𠮷", k=chance.randrange(12))) for _ in range(30)
    ]
    oracle = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), binary=True)
    found, expected = character_vectors(texts), oracle.fit_transform(texts)
    assert found.shape == expected.shape
    np.testing.assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray())
