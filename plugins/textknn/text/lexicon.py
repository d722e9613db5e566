"""A set of strings, and kernels that find every occurrence of them, overlaps included.

The set is a trie whose edges are in one hash table. Nodes are numbered in order of insertion, so
a node names a string, and counts by node can be summed over any partition of a corpus.
"""

from typing import NamedTuple, Self

import numpy as np

from textknn.compiled import inner, int64, kernel, prefetch
from textknn.text.codes import BASIC_PLANE, CODE_BITS
from textknn.text.hash_table import home_slot, slot_of, with_room

ROOT = 0  # The empty string. It is no node's child, so as a child it means "none".
EDGE = np.dtype([("key", np.int64), ("child", np.int64)])
FIRST_SLOTS = 1024
# Most searches are for an edge that is not there, and those end sooner in a table with spare room.
ROOM_PER_NODE = 1.5

# The columns of a table of occurrences. Start and stop are positions in the codes.
NODE, TEXT, START, STOP = range(4)
# How many occurrences the kernel finds before it returns for a new buffer.
BUFFER_ROWS = 1 << 18
# `count` walks the trie from this many positions side by side.
WALKS = 256


class Lexicon(NamedTuple):
    """A trie of strings and all their prefixes."""

    edges: np.ndarray
    """A hash table from `edge_key` to the child."""
    root_children: np.ndarray
    """The root's child for each code point of the basic plane, which spares a search."""
    size: int
    """The number of nodes."""
    longest: int
    """The length of the longest string."""

    def mask_of(self, nodes: np.ndarray) -> np.ndarray:
        """For every node, whether it is among `nodes`."""
        return np.bincount(nodes, minlength=self.size) > 0


class Matcher(NamedTuple):
    """Finds some strings, and not their prefixes. `nodes` has each string's node."""

    lexicon: Lexicon
    nodes: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> Self:
        """A matcher of the strings `codes[starts[i]:stops[i]]`."""
        return cls(*build(codes, starts, stops))

    def find(self, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The occurrences of the strings in some texts, as `scan` gives them."""
        _, occurrences = scan(self.lexicon, codes, offsets, self.lexicon.mask_of(self.nodes))
        return occurrences


def build(codes: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[Lexicon, np.ndarray]:
    """The lexicon of these spans of `codes`, and the node of each span."""
    edges, root_children, size, nodes = _build(codes, starts.ravel(), stops.ravel())
    longest = int(np.max(stops - starts, initial=0))
    return Lexicon(edges, root_children, size, longest), nodes.reshape(starts.shape)


def scan(
    lexicon: Lexicon, codes: np.ndarray, offsets: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's count in some texts, and the occurrences of the nodes that `wanted` marks.

    An occurrence is a row (NODE, TEXT, START, STOP). The rows are in order of start, then stop.
    """
    counts = np.zeros(lexicon.size, np.int64)
    buffers: list[np.ndarray] = []
    start = int(offsets[0])
    while not buffers or start < offsets[-1]:
        buffer = np.empty((BUFFER_ROWS + lexicon.longest, 4), np.int32)
        # With this search inside the kernel, loading the kernel would import SciPy.
        text = int(np.searchsorted(offsets, start, "right")) - 1
        found, start = _scan(lexicon, codes, offsets, wanted, text, start, counts, buffer)
        buffers.append(buffer[:found])
    return counts, np.concatenate(buffers)


def count(lexicon: Lexicon, codes: np.ndarray) -> np.ndarray:
    """Each node's count in one text. In a lexicon too large for the cache, this outruns `scan`."""
    counts = np.zeros(lexicon.size, np.int64)
    _count(lexicon, codes, counts)
    return counts


@inner
def edge_key(node: int, code: int) -> int:
    """The key in a hash table of a trie's edge, which leaves a node by a character. Never 0."""
    return (node << CODE_BITS | code) + 1


@inner
def _child(edges: np.ndarray, root_children: np.ndarray, node: int, code: int) -> int:
    """The node of a string with one more character, or ROOT if the lexicon lacks it."""
    if node == ROOT and code < len(root_children):
        return root_children[code]
    return edges[slot_of(edges, edge_key(node, code))]["child"]


@inner
def node_of(lexicon: Lexicon, codes: np.ndarray, start: int, stop: int) -> int:
    """The node of `codes[start:stop]`, or ROOT if the lexicon lacks it."""
    node = int64(ROOT)
    for at in range(start, stop):
        node = _child(lexicon.edges, lexicon.root_children, node, int64(codes[at]))
        if node == ROOT:
            break
    return node


@kernel
def _build(
    codes: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, np.ndarray]:
    """Insert each span. Returns the lexicon's edges, root's children and size, and the nodes."""
    edges, root_children = np.zeros(FIRST_SLOTS, EDGE), np.zeros(BASIC_PLANE, np.int32)
    nodes = np.empty(len(starts), np.int64)
    size = 1
    for span in range(len(starts)):
        node = int64(ROOT)
        for at in range(starts[span], stops[span]):
            code = int64(codes[at])
            child = _child(edges, root_children, node, code)
            if child == ROOT:
                child, size = size, size + 1
                if node == ROOT and code < len(root_children):
                    root_children[code] = child
                else:
                    edges = with_room(edges, int64(ROOM_PER_NODE * size))
                    slot = slot_of(edges, edge_key(node, code))
                    edges[slot]["key"] = edge_key(node, code)
                    edges[slot]["child"] = child
            node = child
        nodes[span] = node
    return edges, root_children, size, nodes


@kernel
def _scan(
    lexicon: Lexicon,
    codes: np.ndarray,
    offsets: np.ndarray,
    wanted: np.ndarray,
    first_text: int,
    begin: int,
    counts: np.ndarray,
    buffer: np.ndarray,
) -> tuple[int, int]:
    """Walk the trie from each position from `begin` on, adding to `counts` and filling `buffer`.

    `begin` lies in `first_text`. The walk stops when the buffer is full. Returns the number of rows
    filled, and the position from which to go on.
    """
    edges, root_children = lexicon.edges, lexicon.root_children
    found = 0
    for text in range(first_text, len(offsets) - 1):
        for start in range(max(begin, offsets[text]), offsets[text + 1]):
            if found >= BUFFER_ROWS:
                return found, start
            node = int64(ROOT)
            for at in range(start, offsets[text + 1]):
                node = _child(edges, root_children, node, int64(codes[at]))
                if node == ROOT:
                    break
                counts[node] += 1
                if wanted[node]:
                    buffer[found, NODE], buffer[found, TEXT] = node, text
                    buffer[found, START], buffer[found, STOP] = start, at + 1
                    found += 1
    return found, offsets[-1]


@kernel
def _count(lexicon: Lexicon, codes: np.ndarray, counts: np.ndarray) -> None:
    """Walk the trie from every position, adding to `counts`.

    WALKS walks each take a step in turn, so that one's next edge is fetched while the others step.
    """
    edges, root_children = lexicon.edges, lexicon.root_children
    nodes, places = np.empty(WALKS, np.int64), np.empty(WALKS, np.int64)
    for first in range(0, len(codes), WALKS):
        walking = min(WALKS, len(codes) - first)
        for walk in range(walking):
            nodes[walk], places[walk] = ROOT, first + walk
        while walking:
            going_on = 0
            for walk in range(walking):
                at = places[walk]
                node = _child(edges, root_children, nodes[walk], int64(codes[at]))
                if node == ROOT:
                    continue
                counts[node] += 1
                if at + 1 < len(codes):
                    prefetch(edges, home_slot(edges, edge_key(node, int64(codes[at + 1]))))
                    nodes[going_on], places[going_on] = node, at + 1
                    going_on += 1
            walking = going_on
