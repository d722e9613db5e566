"""What is counted about a shortlisted string, as one integer key that an engine can sum by.

From its highest bits down, a key holds a lexicon node, the kind of observation, and a value.
"""

import numpy as np

from textknn.compiled import kernel

# The kinds of observation, each with what its value is.
LEFT_NEIGHBOUR = 0  # The character before an occurrence, or BOUNDARY.
RIGHT_NEIGHBOUR = 1  # The character after it, or BOUNDARY.
LEFT_PASSAGE = 2  # A hash of the passage before it, or NO_PASSAGE.
RIGHT_PASSAGE = 3  # A hash of the passage after it, or NO_PASSAGE.
INSIDE_KNOWN = 4  # No value. The occurrence lies inside a known word.
OCCURRENCE = 5  # No value.

KIND_BITS, VALUE_BITS = 3, 16
NO_PASSAGE = 1 << 15  # The hashes of passages are below this.
# A word has at least this many different passages on each side. No more need be counted.
ENOUGH_PASSAGES = 3


@kernel
def observation(node: int, kind: int, value: int) -> int:
    """The key of an observation."""
    return (node << KIND_BITS | kind) << VALUE_BITS | value


@kernel
def occurrence_keys(nodes: np.ndarray) -> np.ndarray:
    """The key under which each node's occurrences are counted."""
    return np.array([observation(node, OCCURRENCE, 0) for node in nodes])


def nodes_of(keys: np.ndarray) -> np.ndarray:
    """The lexicon node in each key."""
    return keys >> KIND_BITS + VALUE_BITS


def kinds_of(keys: np.ndarray) -> np.ndarray:
    """The kind of observation in each key."""
    return (keys >> VALUE_BITS).astype(np.uint8) & (1 << KIND_BITS) - 1


def values_of(keys: np.ndarray) -> np.ndarray:
    """The value in each key."""
    return keys & (1 << VALUE_BITS) - 1
