"""The held-out fifth, with near-duplicates on one side. They are found by MinHash.

A shingle is a run of four characters. A text's signature holds, for each of several permutations
of all shingles, the least that the text has. Two texts agree on about the same share of these
minima as of their shingles.
"""

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, kernel
from textknn.text.codes import BASIC_PLANE, decode
from textknn.text.folding import fold
from textknn.text.utf8 import one_array

HELD_OUT_ONE_IN = 5
# Near-duplicates agree on this share of their minima, boilerplate aside, and on this many at least.
LEAST_SIMILARITY, LEAST_AGREEMENTS = 0.5, 3
# A shingle is boilerplate if it is in more than 2 sqrt(n) of n texts, and in more than this many.
FEW_TEXTS = 8
MEMBERS_COMPARED = 256  # Of a larger set, only the first members count.

# Signatures are stored, so what follows must never change.
PERMUTATIONS, SHINGLE_LENGTH = 32, 4
SIGNATURE_BYTES = 2 * PERMUTATIONS
_MULTIPLIERS = np.array([pow(0x9E3779B1, n + 1, 1 << 32) for n in range(PERMUTATIONS)], np.uint32)
# Digits, a to z, other alphabets and East Asian scripts. All higher code points count too.
_IN_SHINGLES = np.zeros(BASIC_PLANE, bool)
_IN_SHINGLES[np.r_[0x30:0x3A, 0x61:0x7B, 0xC0:0x2000, 0x3040:0xFE00]] = True


def signatures(texts: pa.Array | pa.ChunkedArray) -> pa.BinaryArray:
    """For each text, the low 16 bits of its least shingle under each permutation."""
    codes, offsets = decode(texts)
    minima = _minima(fold(codes), offsets, _MULTIPLIERS).astype("<u2")
    buffers = [None, pa.py_buffer(minima)]
    return pa.Array.from_buffers(pa.binary(SIGNATURE_BYTES), len(texts), buffers).cast(pa.binary())


def held_out(
    text_hashes: np.ndarray | pa.Array | pa.ChunkedArray,
    signatures: pa.Array | pa.ChunkedArray,
    pinned: np.ndarray | None = None,
) -> np.ndarray:
    """Whether each text is held out. A group of near-duplicates follows its least hash.

    A group with a text that `pinned` marks is never held out.
    """
    hashes = np.asarray(text_hashes, np.int64)
    if not len(hashes):
        return np.zeros(0, bool)
    order = np.argsort(hashes)
    firsts = groups(one_array(signatures).take(order))
    group_is_held = in_fifth(hashes[order])
    if pinned is not None:
        group_is_held[firsts[np.asarray(pinned, bool)[order]]] = False
    held = np.empty(len(hashes), bool)
    held[order] = group_is_held[firsts]
    return held


def in_fifth(text_hashes: np.ndarray) -> np.ndarray:
    """Whether each text is held out by its own hash, if it has no near-duplicate."""
    return np.asarray(text_hashes % HELD_OUT_ONE_IN == 0)


def groups(signatures: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The first row of each row's group of near-duplicates. There must be a row at least."""
    return _groups(minima_of(signatures))


def minima_of(signatures: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """The signatures as a table, text by permutation."""
    fixed = one_array(signatures.cast(pa.binary(SIGNATURE_BYTES)))
    start = fixed.offset * SIGNATURE_BYTES
    return np.ndarray((len(fixed), PERMUTATIONS), "<u2", fixed.buffers()[1], start)


def groups_of_sets(offsets: np.ndarray, members: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`groups` for sets in place of texts. Set i has `keys[members[offsets[i]:offsets[i + 1]]]`."""
    minima = _set_minima(offsets, members, (keys >> 32).astype(np.uint32), _MULTIPLIERS)
    return _groups(minima.astype("<u2"))


def _groups(minima: np.ndarray) -> np.ndarray:
    """The first row of each row's group. Rows are compared if they share a band of two minima."""
    # Counting boilerplate would chain the whole corpus together.
    most = max(FEW_TEXTS, int(2 * len(minima) ** 0.5))
    boilerplate = np.column_stack([(np.bincount(column) > most)[column] for column in minima.T])
    parents = np.arange(len(minima))
    rows = np.arange(len(minima), dtype=np.uint64)
    for band in np.ascontiguousarray(minima.view(np.uint32).T):
        # A stable argsort, several times faster: sort with the row in the low half, and keep that.
        order = np.sort(band.astype(np.uint64) << 32 | rows).astype(np.uint32)
        _link(band, order, minima, boilerplate, parents)
    while (parents[parents] != parents).any():
        parents = parents[parents]
    return parents


@kernel
def _minima(codes: np.ndarray, offsets: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    """By text and multiplier: min over the text's shingles of hash(shingle) * multiplier mod 2^32.

    A shingle skips punctuation and white space. `window` holds 16 bits of each of its characters.
    """
    minima = np.empty((len(offsets) - 1, PERMUTATIONS), np.uint32)
    shingles = np.empty(len(codes), np.uint32)
    for text in range(len(minima)):
        window, length, count = np.uint64(0), 0, 0
        for at in range(offsets[text], offsets[text + 1]):
            counts = codes[at] >= BASIC_PLANE or _IN_SHINGLES[codes[at]]
            if counts:
                window = window << np.uint64(16) | np.uint64(codes[at] & 0xFFFF)
                length += 1
            # The last character always closes a shingle, so that a very short text has one.
            if (counts and length >= SHINGLE_LENGTH) or at + 1 == offsets[text + 1]:
                mixed = (window ^ window >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
                shingles[count] = mixed >> np.uint64(32)
                count += 1
        _fill_minima(shingles[:count], multipliers, minima[text])
    return minima


@kernel
def _set_minima(
    offsets: np.ndarray, members: np.ndarray, keys: np.ndarray, multipliers: np.ndarray
) -> np.ndarray:
    """By set and multiplier: min over the set's first members of key * multiplier mod 2^32."""
    minima = np.empty((len(offsets) - 1, PERMUTATIONS), np.uint32)
    own_keys = np.empty(MEMBERS_COMPARED, np.uint32)
    for row in range(len(minima)):
        count = min(offsets[row + 1] - offsets[row], MEMBERS_COMPARED)
        for at in range(count):
            own_keys[at] = keys[members[offsets[row] + at]]
        _fill_minima(own_keys[:count], multipliers, minima[row])
    return minima


@inner
def _fill_minima(keys: np.ndarray, multipliers: np.ndarray, minima: np.ndarray) -> None:
    """For each multiplier, the least of key * multiplier mod 2^32."""
    for index in range(PERMUTATIONS):
        least, multiplier = np.uint32(0xFFFFFFFF), multipliers[index]
        for at in range(len(keys)):
            least = min(least, np.uint32(keys[at] * multiplier))
        minima[index] = least


@kernel
def _link(
    band: np.ndarray,
    order: np.ndarray,
    minima: np.ndarray,
    boilerplate: np.ndarray,
    parents: np.ndarray,
) -> None:
    """Unite near-duplicates that agree on `band`, in the union-find forest `parents`.

    `order` sorts the band. A row is compared with only the first and the latest of the rows that
    agree with it, so that time is linear.
    """
    first = order[0]
    for at in range(1, len(order)):
        row = order[at]
        if band[row] != band[first]:
            first = row
            continue
        for other in (first, order[at - 1]):
            if _are_near(minima, boilerplate, row, other):
                one, two = _root(parents, row), _root(parents, other)
                parents[max(one, two)] = min(one, two)


@inner
def _are_near(minima: np.ndarray, boilerplate: np.ndarray, one: int, other: int) -> bool:
    """Whether two rows agree enough, leaving out the minima that are boilerplate in both."""
    compared, agreed = 0, 0
    for index in range(PERMUTATIONS):
        counts = not (boilerplate[one, index] & boilerplate[other, index])
        compared += counts
        agreed += counts & (minima[one, index] == minima[other, index])
    return agreed >= max(LEAST_AGREEMENTS, LEAST_SIMILARITY * compared)


@inner
def _root(parents: np.ndarray, row: int) -> int:
    """The root of a row's tree in the forest. The path to it is halved on the way."""
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
