"""The hash table that kernels use: open addressing with linear probing.

A table is an array of records, of any length. A record has the int64 field "key", which is 0 in an
empty slot, and whatever other fields its user needs. One slot must always stay empty.
"""

import numpy as np

from textknn.compiled import AHEAD, inner, int64, kernel, prefetch

# An odd multiplier for hashing. It is unsigned, as Numba assumes that no signed product overflows.
MIXER = np.uint64(0x2545F4914F6CDD1D)
# A table grows when more than this share of its slots would be in use.
MAX_LOAD = 2 / 3

POSITIONS = np.dtype([("key", np.int64), ("position", np.int64)])


@inner
def hashed_below(limit: int, key: int) -> int:
    """A hash in range(limit): the top 32 bits of key * MIXER, as a fraction of `limit`."""
    fraction = np.uint64(key) * MIXER >> np.uint64(32)
    return int64(fraction * np.uint64(limit) >> np.uint64(32))


@inner
def home_slot(table: np.ndarray, key: int) -> int:
    """The slot at which the search for a key starts."""
    return hashed_below(len(table), key)


@inner
def slot_of(table: np.ndarray, key: int) -> int:
    """The slot that holds a key, or else the empty slot where it belongs."""
    slot = home_slot(table, key)
    while table[slot]["key"] != key and table[slot]["key"] != 0:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def with_room(table: np.ndarray, entries: int) -> np.ndarray:
    """The table itself if it has room for `entries` in all, and otherwise a larger copy."""
    size = len(table)
    while entries > MAX_LOAD * size:
        size *= 2
    if size == len(table):
        return table
    larger = np.zeros(size, table.dtype)
    for old in range(len(table)):
        if table[old]["key"]:
            larger[slot_of(larger, table[old]["key"])] = table[old]
    return larger


@kernel
def key_table(keys: np.ndarray) -> np.ndarray:
    """A table of each key's position in `keys`, for `look_up`. No key may be 0."""
    table = np.zeros(2 * len(keys) + 1, POSITIONS)
    for position, key in enumerate(keys):
        slot = slot_of(table, key)
        table[slot]["key"] = key
        table[slot]["position"] = position
    return table


@kernel
def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's position among those that `key_table` was given, or -1."""
    positions = np.empty(len(keys), np.int32)
    for at, key in enumerate(keys):
        prefetch(table, home_slot(table, keys[min(at + AHEAD, len(keys) - 1)]))
        slot = slot_of(table, key)
        positions[at] = table[slot]["position"] if table[slot]["key"] else -1
    return positions
