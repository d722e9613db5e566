"""The runs of tokens that several families of texts have."""

from typing import NamedTuple

import numpy as np

from textknn.compiled import kernel
from textknn.rising.tokens import Tokens, are_joiners, can_be_edge
from textknn.text import lexicon

MIN_LENGTH, MAX_LENGTH = 2, 20  # In characters.
# Of each number of tokens. Texts that are pieced together from the same sentences have far more.
MOST_RUNS = 100_000


class Spans(NamedTuple):
    """Strings, each as one place where some codes have it."""

    starts: np.ndarray
    stops: np.ndarray


def candidates(
    codes: np.ndarray, offsets: np.ndarray, tokens: Tokens, families: np.ndarray, least: int
) -> Spans:
    """The runs that at least `least` families have. A string that is cut in two ways may repeat.

    Runs grow by a token at a time, and only where both of the shorter runs within were frequent.
    """
    texts = np.searchsorted(offsets, tokens.starts, "right") - 1
    is_edge = can_be_edge(codes, tokens)
    firsts = np.flatnonzero(is_edge | are_joiners(codes, tokens))
    # `count_families` needs each family's runs together.
    firsts = firsts[np.argsort(families[texts[firsts]], kind="stable")]
    found_firsts, found_lasts = [], []
    for extra_tokens in range(MAX_LENGTH):
        lasts = firsts + extra_tokens
        fits = tokens.stops[lasts] - tokens.starts[firsts] <= MAX_LENGTH
        firsts, lasts = firsts[fits], lasts[fits]
        strings, nodes = lexicon.build(codes, tokens.starts[firsts], tokens.stops[lasts])
        counts = np.zeros(strings.size, np.int64)
        _count_families(nodes, families[texts[firsts]], counts)
        is_frequent = counts[nodes] >= _raised(least, counts)
        firsts, nodes = firsts[is_frequent], nodes[is_frequent]

        is_whole = is_edge[firsts] & is_edge[firsts + extra_tokens]
        _, once = np.unique(nodes[is_whole], return_index=True)
        found_firsts.append(firsts[is_whole][once])
        found_lasts.append(found_firsts[-1] + extra_tokens)

        grows = (np.diff(firsts) == 1) & (np.diff(texts[firsts]) == 0)
        firsts = firsts[:-1][grows]
    starts = tokens.starts[np.concatenate(found_firsts)]
    stops = tokens.stops[np.concatenate(found_lasts)]
    is_long_enough = stops - starts >= MIN_LENGTH
    return Spans(starts[is_long_enough], stops[is_long_enough])


def _raised(least: int, counts: np.ndarray) -> int:
    """The least count, raised until no more than MOST_RUNS reach it."""
    reaching = np.cumsum(np.bincount(counts)[::-1])[::-1]
    return max(least, int(np.count_nonzero(reaching > MOST_RUNS)))


@kernel
def _count_families(nodes: np.ndarray, families: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts` the number of families that have each node. A family's rows are together."""
    counted_for = np.full(len(counts), -1)
    for row in range(len(nodes)):
        counts[nodes[row]] += counted_for[nodes[row]] != families[row]
        counted_for[nodes[row]] = families[row]
