"""The held-out fifth, with near-duplicates on one side. They are found by MinHash."""

import numpy as np
import pyarrow as pa

from textknn.compiled import kernel
from textknn.text.codes import decode
from textknn.text.folding import fold
from textknn.text.utf8 import one_array

PERMUTATIONS = 32
SIGNATURE_BYTES = 2 * PERMUTATIONS
# Near-duplicates share this much of their runs of four characters, boilerplate aside.
LEAST_SIMILARITY = 0.5
LEAST_AGREEMENTS = 3
HELD_OUT_ONE_IN = 5

# Signatures are stored, so these must never change.
_MULTIPLIERS = np.array([pow(0x9E3779B1, n + 1, 1 << 32) for n in range(PERMUTATIONS)], np.uint32)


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
    fixed = one_array(signatures.cast(pa.binary(SIGNATURE_BYTES)))
    minima = np.frombuffer(fixed.buffers()[1], "<u2", (fixed.offset + len(fixed)) * PERMUTATIONS)
    leaders = _leaders(minima.reshape(-1, PERMUTATIONS)[fixed.offset :][order])
    leads_out = hashes[order] % HELD_OUT_ONE_IN == 0
    if pinned is not None:
        leads_out[leaders[np.asarray(pinned, bool)[order]]] = False
    held = np.empty(len(hashes), bool)
    held[order] = leads_out[leaders]
    return held


def _leaders(minima: np.ndarray) -> np.ndarray:
    """The first row of each row's group. Candidates are rows that agree on a pair of minima."""
    rows = np.arange(len(minima), dtype=np.uint64)
    # A shingle in this many texts is boilerplate. Counting it would chain the corpus together.
    common = _common(minima, max(8, int(2 * len(minima) ** 0.5)))
    parents = np.arange(len(minima))
    for band in minima.view(np.uint32).T:
        _link(np.sort(band.astype(np.uint64) << 32 | rows).view(np.int64), minima, common, parents)
    while (parents[parents] != parents).any():
        parents = parents[parents]
    return parents


@kernel
def _minima(codes: np.ndarray, offsets: np.ndarray, multipliers: np.ndarray) -> np.ndarray:
    """Shingles are four letters, digits or Chinese characters, whatever stands between them."""
    minima = np.empty((len(offsets) - 1, PERMUTATIONS), np.uint32)
    shingles = np.empty(len(codes), np.uint32)
    for text in range(len(minima)):
        window, length, count = np.uint64(0), 0, 0
        for at in range(offsets[text], offsets[text + 1]):
            code = codes[at]
            is_han = 0x3040 <= code < 0xFE00 or code > 0xFFFF
            if is_han or 0x30 <= code <= 0x39 or 0x61 <= code <= 0x7A or 0xC0 <= code < 0x2000:
                window = window << np.uint64(16) | np.uint64(code & 0xFFFF)
                length += 1
            elif at + 1 < offsets[text + 1]:
                continue
            # The last character closes the one shingle of a text that is shorter than four.
            if length >= 4 or at + 1 == offsets[text + 1]:
                mixed = (window ^ window >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
                shingles[count] = mixed >> np.uint64(32)
                count += 1
        for index in range(PERMUTATIONS):
            least, multiplier = np.uint32(0xFFFFFFFF), multipliers[index]
            for at in range(count):
                least = min(least, np.uint32(shingles[at] * multiplier))
            minima[text, index] = least
    return minima


@kernel
def _common(minima: np.ndarray, most: int) -> np.ndarray:
    """For each permutation and value, whether more than `most` texts have it."""
    counts = np.zeros((PERMUTATIONS, 1 << 16), np.int32)
    for row in range(len(minima)):
        for index in range(PERMUTATIONS):
            counts[index, minima[row, index]] += 1
    return counts > most


@kernel
def _link(keyed: np.ndarray, minima: np.ndarray, common: np.ndarray, parents: np.ndarray) -> None:
    """Compare each row with the first and the last before it in its bucket, so time is linear."""
    first = 0
    for at in range(1, len(keyed)):
        if keyed[at] >> 32 != keyed[first] >> 32:
            first = at
            continue
        row = keyed[at] & 0xFFFFFFFF
        for other in (keyed[first] & 0xFFFFFFFF, keyed[at - 1] & 0xFFFFFFFF):
            if _are_near(minima[row], minima[other], common):
                one, two = _root(parents, row), _root(parents, other)
                parents[max(one, two)] = min(one, two)


@kernel
def _are_near(one: np.ndarray, other: np.ndarray, common: np.ndarray) -> bool:
    compared, agreed = 0, 0
    for index in range(PERMUTATIONS):
        if not (common[index, one[index]] and common[index, other[index]]):
            compared += 1
            agreed += one[index] == other[index]
    return agreed >= max(LEAST_AGREEMENTS, LEAST_SIMILARITY * compared)


@kernel
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row
