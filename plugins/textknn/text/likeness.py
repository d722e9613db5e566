"""How alike groups of texts are, as two samples of one class would be."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from textknn.text.codes import CODE_BITS, decode_strings

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

# A similarity below this is only an error of rounding.
TINY = 1e-6


def likeness(groups: Sequence[Sequence[str]]) -> np.ndarray:
    """For each two groups, about 1 if their texts are of one kind, and less as they differ.

    It is the mean similarity of a text of one group to a text of the other, as a share of that
    within the groups. No text is compared with itself, so a small group does not seem tighter
    than a large one. A group of one text is like no other.
    """
    sizes = np.array([len(group) for group in groups])
    sums = _membership(sizes) @ character_vectors([text for group in groups for text in group])
    products = (sums @ sums.T).toarray()
    between = products / np.outer(sizes, sizes)
    # Each text has the similarity 1 to itself.
    within = (products.diagonal() - sizes).clip(min=0) / np.maximum(sizes * (sizes - 1), 1)
    scale = np.sqrt(np.outer(within, within))
    return np.divide(between, scale, out=np.zeros_like(between), where=scale > TINY)


def character_vectors(texts: Sequence[str]) -> "csc_array":
    """A unit row for each text, with the IDF of each character and pair of them that it has.

    A page waits for this. scikit-learn gives the same several times slower, after a slow import.
    """
    from scipy.sparse import csc_array

    texts = [re.sub(r"\s\s+", " ", text.lower()) for text in texts]
    codes, offsets = decode_strings(texts)
    owners = np.repeat(np.arange(len(texts)), np.diff(offsets))
    is_pair = owners[:-1] == owners[1:]
    pairs = (codes[:-1].astype(np.int64) + 1) << CODE_BITS | codes[1:]
    # One number for each use of a term by a text, which sorts by term and then by text.
    uses = np.concatenate([codes, pairs[is_pair]]) * len(texts)
    uses += np.concatenate([owners, owners[1:][is_pair]])
    uses.sort()
    terms, rows = np.divmod(uses[np.diff(uses, prepend=-1) > 0], len(texts))
    starts = np.flatnonzero(np.diff(terms, prepend=-1, append=-1))
    frequencies = np.diff(starts)
    weights = np.repeat(np.log((1 + len(texts)) / (1 + frequencies)) + 1, frequencies)
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    return csc_array((weights, rows, starts), shape=(len(texts), len(frequencies)))


def _membership(sizes: np.ndarray) -> "csr_array":
    """A row for each group, with a 1 for each of its texts."""
    from scipy.sparse import csr_array

    starts = np.concatenate([[0], sizes.cumsum()])
    return csr_array((np.ones(sizes.sum()), np.arange(sizes.sum()), starts))
