"""Every way to split an n-gram into a head and a tail, and how strongly the two hold together."""

from typing import NamedTuple

import numpy as np

from textknn.newwords.characters import MAX_LENGTH
from textknn.newwords.grams import lengths_of
from textknn.text import lexicon

HEAD, TAIL = range(2)


class Splits(NamedTuple):
    """The lexicon nodes of the pieces of some n-grams."""

    nodes: np.ndarray
    """Laid out as `split_spans` is."""

    @property
    def whole(self) -> np.ndarray:
        """The node of each n-gram itself."""
        return self.nodes[:, HEAD, -1]

    def heads(self, split: np.ndarray | int) -> np.ndarray:
        """The node of each n-gram's first `split` characters."""
        return self.nodes[np.arange(len(self.nodes)), HEAD, split - 1]

    def tails(self, split: np.ndarray | int) -> np.ndarray:
        """The node of what follows each n-gram's first `split` characters."""
        return self.nodes[np.arange(len(self.nodes)), TAIL, split - 1]

    def cohesion_and_scp(
        self, counts: np.ndarray, characters: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cohesion and symmetric conditional probability, from each node's count in N characters.

        cohesion(w) = min over splits a|b of count(w) N / (count(a) count(b))
        SCP(w)      = count(w)^2 / mean over splits a|b of count(a) count(b)
        """
        heads, tails = self.nodes[:, HEAD], self.nodes[:, TAIL]
        is_split = tails != lexicon.ROOT
        whole = counts[self.whole].astype(float)
        products = np.where(is_split, counts[heads].astype(float) * counts[tails], 0)
        cohesion = whole * characters / np.maximum(products.max(axis=1), 1)
        scp = whole**2 * is_split.sum(axis=1) / np.maximum(products.sum(axis=1), 1)
        return cohesion, scp


def split_spans(grams: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Starts and stops in `grams.ravel()`, by row, then HEAD or TAIL, then the head's length - 1.

    Past a row's last split, the head is the whole row and the tail is empty.
    """
    lengths = lengths_of(grams)[:, None]
    first = np.arange(len(grams))[:, None] * MAX_LENGTH
    splits = first + np.minimum(np.arange(1, MAX_LENGTH + 1), lengths)
    starts = np.broadcast_to(first, splits.shape)
    stops = np.broadcast_to(first + lengths, splits.shape)
    return np.stack([starts, splits], axis=1), np.stack([splits, stops], axis=1)


def pieces_of(grams: np.ndarray) -> tuple[lexicon.Lexicon, Splits]:
    """A lexicon of the n-grams with all their heads and tails, and the nodes of those."""
    starts, stops = split_spans(grams)
    # Most spans only repeat their row's last one, and need no search of their own.
    is_new = np.ones(starts.shape, bool)
    is_new[..., 1:] = np.diff(stops - starts) != 0
    pieces, nodes = lexicon.build(grams.ravel(), starts[is_new], stops[is_new])
    return pieces, Splits(nodes[np.cumsum(is_new) - 1].reshape(starts.shape))
