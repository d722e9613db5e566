"""N-grams as a matrix of code points, called `grams`: one to a row, padded with zeros."""

from collections.abc import Collection

import numpy as np

from textknn.newwords.characters import HAN, MAX_LENGTH, has_flag
from textknn.text.codes import codes_of


def from_words(words: Collection[str]) -> np.ndarray:
    """The matrix of some strings, none longer than MAX_LENGTH."""
    padded = "".join(word.ljust(MAX_LENGTH, "\0") for word in words)
    return codes_of(padded).reshape(-1, MAX_LENGTH)


def to_words(grams: np.ndarray) -> list[str]:
    """The inverse of `from_words`."""
    return np.ascontiguousarray(grams).view(f"U{MAX_LENGTH}").ravel().tolist()


def lengths_of(grams: np.ndarray) -> np.ndarray:
    """The number of characters in each row."""
    return np.count_nonzero(grams, axis=1)


def last_characters(grams: np.ndarray) -> np.ndarray:
    """The code point that ends each row."""
    return grams[np.arange(len(grams)), lengths_of(grams) - 1]


def are_candidates(grams: np.ndarray) -> np.ndarray:
    """Whether each row has two characters or more, and a Chinese one among them."""
    return (lengths_of(grams) >= 2) & has_flag(grams, HAN).any(axis=1)


def whole_spans(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The matrix as flat codes, and each row's start and stop in them."""
    starts = np.arange(len(grams)) * MAX_LENGTH
    return grams.ravel(), starts, starts + lengths_of(grams)
