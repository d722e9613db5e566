"""How alike groups of texts are, as two samples of one class would be."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NGRAMS = (1, 2)
# A similarity below this is only an error of rounding.
TINY = 1e-6


def likeness(groups: Sequence[Sequence[str]]) -> np.ndarray:
    """For each two groups, about 1 if their texts are of one kind, and less as they differ.

    It is the mean similarity of a text of one group to a text of the other, as a share of that
    within the groups. No text is compared with itself, so a small group does not seem tighter
    than a large one. A group of one text is like no other.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer

    sizes = np.array([len(group) for group in groups])
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=NGRAMS, binary=True)
    vectors = vectorizer.fit_transform([text for group in groups for text in group])
    sums = _membership(sizes) @ vectors
    products = (sums @ sums.T).toarray()
    between = products / np.outer(sizes, sizes)
    # Each text has the similarity 1 to itself.
    within = (products.diagonal() - sizes).clip(min=0) / np.maximum(sizes * (sizes - 1), 1)
    scale = np.sqrt(np.outer(within, within))
    return np.divide(between, scale, out=np.zeros_like(between), where=scale > TINY)


def _membership(sizes: np.ndarray) -> "csr_array":
    """A row for each group, with a 1 for each of its texts."""
    from scipy.sparse import csr_array

    starts = np.concatenate([[0], sizes.cumsum()])
    return csr_array((np.ones(sizes.sum()), np.arange(sizes.sum()), starts))
