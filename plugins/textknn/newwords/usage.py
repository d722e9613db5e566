"""The spans that a sample uses often, and how each is used.

A use of a span starts and ends where the dictionary cuts. An occurrence that starts or ends inside
a dictionary word, as 门庆 does in 西门庆, is no use.
"""

from itertools import pairwise

import numpy as np

from textknn.compiled import AHEAD, inner, int64, kernel, prefetch
from textknn.newwords import neighbours
from textknn.newwords.characters import BOUNDARY, MAX_LENGTH
from textknn.newwords.marking import CUT, Sample
from textknn.text.codes import BASIC_PLANE
from textknn.threads import in_threads

Features = dict[str, np.ndarray]
"""Columns by name, with an element for each span."""

USAGE = np.dtype(
    [
        ("uses", np.float32),
        ("joined", np.float32),  # The share of uses that the segmenter gives as one token.
        ("spread", np.float32),  # Different texts, divided by uses.
    ]
)
LEFT, RIGHT = range(2)
STARTS_PER_TASK = 1 << 19  # About how much a thread takes on at a time.
# A sort key holds the characters after a span's first, with the earliest in the highest bits.
KEY_CHARACTER_BITS = 16


def find_usage(sample: Sample, min_uses: int) -> tuple[np.ndarray, Features]:
    """Every span with `min_uses` uses or more, as a matrix of n-grams, and its features.

    Those are the fields of USAGE, and of NEIGHBOURS with left_ and right_ before them. A single
    character gets only `uses`.
    """
    starts, offsets = _starts_by_character(sample)
    boundness = neighbours.boundness(sample)

    def describe(part: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _describe_spans(sample, starts, part, boundness, min_uses)

    parts = in_threads(describe, in_parts(offsets, STARTS_PER_TASK))
    grams, usage, sides = map(np.concatenate, zip(*parts, strict=True))
    left, right = _columns(sides[:, LEFT], "left_"), _columns(sides[:, RIGHT], "right_")
    return grams, _columns(usage) | left | right


def _columns(records: np.ndarray, prefix: str = "") -> Features:
    """Each field of an array of records, by its name with a prefix."""
    return {prefix + name: records[name] for name in records.dtype.names or ()}


def in_parts(offsets: np.ndarray, size: int) -> list[np.ndarray]:
    """Slices of `offsets` that each cover about `size`. Each starts where the one before stops."""
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    cuts = np.unique([0, *cuts, len(offsets) - 1])
    return [offsets[first : last + 1] for first, last in pairwise(cuts)]


@kernel
def _starts_by_character(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The positions at which a use can start, grouped by the character there, by counting sort.

    Those of code point c are `starts[offsets[c]:offsets[c + 1]]`.
    """
    codes, flags, _ = sample
    offsets = np.zeros(BASIC_PLANE + 1, np.int64)
    for at in range(1, len(codes)):
        offsets[codes[at] + 1] += codes[at] != BOUNDARY and flags[at - 1] & CUT != 0
    for code in range(1, len(offsets)):
        offsets[code] += offsets[code - 1]
    next_free = offsets.copy()
    starts = np.empty(offsets[-1], np.int32)
    for at in range(1, len(codes)):
        if codes[at] != BOUNDARY and flags[at - 1] & CUT:
            starts[next_free[codes[at]]] = at
            next_free[codes[at]] += 1
    return starts, offsets


@kernel
def _describe_spans(
    sample: Sample, starts: np.ndarray, offsets: np.ndarray, boundness: np.ndarray, min_uses: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frequent spans that begin with some characters, with their USAGE and their NEIGHBOURS.

    Each character's starts are sorted by what follows them, so that equal spans lie side by side.
    """
    room = (offsets[-1] - offsets[0]) * MAX_LENGTH // min_uses
    grams = np.zeros((room, MAX_LENGTH), np.uint32)
    usage, sides = np.zeros(room, USAGE), np.zeros((room, 2), neighbours.NEIGHBOURS)
    tally = np.zeros(BASIC_PLANE, np.int32)
    found = 0
    for character in range(len(offsets) - 1):
        places = starts[offsets[character] : offsets[character + 1]]
        if len(places) < min_uses:
            continue
        keys = _sort_keys(sample, places)
        order = np.argsort(keys)
        keys, places = keys[order], places[order]
        uses = np.empty(len(places), np.int32)
        for length in range(1, MAX_LENGTH + 1):
            first = int64(0)
            while first < len(places):
                first, count = _next_span(sample.flags, keys, places, first, length, uses)
                if count < min_uses:
                    continue
                for at in range(length):
                    grams[found, at] = sample.codes[uses[0] + at]
                usage[found]["uses"] = count
                if length > 1:
                    _describe(
                        sample, uses[:count], length, boundness, tally, usage[found], sides[found]
                    )
                found += 1
    return grams[:found].copy(), usage[:found].copy(), sides[:found].copy()


@inner
def _next_span(
    flags: np.ndarray, keys: np.ndarray, places: np.ndarray, at: int, length: int, uses: np.ndarray
) -> tuple[int, int]:
    """Go through the sorted places, from `at` on, that have the same `length` characters.

    Writes to `uses` those after which the dictionary cuts. Returns where the next span's places
    start, and the number of uses.
    """
    span = _key_prefix(keys[at], length)
    crosses_boundary = length > 1 and _key_character(keys[at], length) == BOUNDARY
    count = 0
    while at < len(places) and _key_prefix(keys[at], length) == span:
        if not crosses_boundary:
            uses[count] = places[at]
            count += flags[places[at] + length - 1] & CUT != 0
        at += 1
    return at, count


@inner
def _describe(
    sample: Sample,
    uses: np.ndarray,
    length: int,
    boundness: np.ndarray,
    tally: np.ndarray,
    usage: np.void,
    sides: np.ndarray,
) -> None:
    """Fill one span's record of USAGE, and its two records of NEIGHBOURS."""
    usage["joined"] = neighbours.count_joined(sample, uses, length) / len(uses)
    usage["spread"] = neighbours.count_texts(sample, uses, tally) / len(uses)
    neighbours.describe_neighbours(sample, uses, int64(-1), boundness, tally, sides[LEFT])
    neighbours.describe_neighbours(sample, uses, length, boundness, tally, sides[RIGHT])


@kernel
def _sort_keys(sample: Sample, places: np.ndarray) -> np.ndarray:
    """For each place, a key of the characters that follow it. From a boundary on they are 0."""
    codes, flags, sources = sample
    keys = np.zeros(len(places), np.int64)
    for index, place in enumerate(places):
        coming = int64(places[min(index + AHEAD, len(places) - 1)])
        prefetch(codes, coming)
        prefetch(flags, coming)
        prefetch(sources, coming)
        for position in range(2, MAX_LENGTH + 1):
            code = int64(codes[place + position - 1])
            if code == BOUNDARY:
                break
            keys[index] |= code << _key_shift(position)
    return keys


@inner
def _key_shift(position: int) -> int:
    """The lowest bit in a key of a span's character at this position, counted from 1."""
    return KEY_CHARACTER_BITS * (MAX_LENGTH - position)


@inner
def _key_prefix(key: int, length: int) -> int:
    """The part of a key that a span of this length covers. The first character is not in a key."""
    return key >> _key_shift(length) if length > 1 else 0


@inner
def _key_character(key: int, position: int) -> int:
    """The code point in a key at this position, which is 2 or more."""
    return key >> _key_shift(position) & (1 << KEY_CHARACTER_BITS) - 1
