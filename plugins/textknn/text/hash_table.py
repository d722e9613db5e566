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
# Many searches of a `key_table` fail, and in a fuller one each would try several slots.
SLOTS_PER_KEY = 3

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
    return slot_from(table, key, home_slot(table, key))


@inner
def slot_from(table: np.ndarray, key: int, home: int) -> int:
    """`slot_of`, given the key's home slot."""
    slot = np.uint64(home)
    # The lesser is 0 for the key and for an empty slot alike, so one branch serves both.
    while min(np.uint64(table[slot]["key"] ^ key), np.uint64(table[slot]["key"])):
        slot = slot + np.uint64(1) if slot + np.uint64(1) < np.uint64(len(table)) else np.uint64(0)
    return int64(slot)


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


def key_table(keys: np.ndarray) -> np.ndarray:
    """A table of each key's position in `keys`, for `look_up`. No key may be 0."""
    # NumPy gives large arrays huge pages, which speeds up random access. Numba does not.
    table = np.zeros(SLOTS_PER_KEY * len(keys) + 1, POSITIONS)
    _fill(table, keys)
    return table


@kernel
def _fill(table: np.ndarray, keys: np.ndarray) -> None:
    """Put each key into an empty table, with its position."""
    for position, key in enumerate(keys):
        prefetch(table, home_slot(table, keys[min(position + AHEAD, len(keys) - 1)]))
        slot = slot_of(table, key)
        table[slot]["key"] = key
        table[slot]["position"] = position


def first_positions(keys: np.ndarray) -> np.ndarray:
    """For each key, the position at which it first occurs."""
    return _first_positions(np.zeros(int(len(keys) / MAX_LOAD) + 1, POSITIONS), keys)


@kernel
def _first_positions(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`first_positions`, by way of an empty table. The key 0 can have no slot."""
    firsts, first_zero = np.empty(len(keys), np.int32), len(keys)
    for at, key in enumerate(keys):
        prefetch(table, home_slot(table, keys[min(at + AHEAD, len(keys) - 1)]))
        if not key:
            firsts[at] = first_zero = min(first_zero, at)
            continue
        slot = table[slot_of(table, key)]
        if not slot["key"]:
            slot["key"], slot["position"] = key, at
        firsts[at] = slot["position"]
    return firsts


@kernel
def look_up(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's position among those that `key_table` was given, or -1."""
    positions = np.empty(len(keys), np.int32)
    for at, key in enumerate(keys):
        prefetch(table, home_slot(table, keys[min(at + AHEAD, len(keys) - 1)]))
        slot = slot_of(table, key)
        positions[at] = table[slot]["position"] if table[slot]["key"] else -1
    return positions
