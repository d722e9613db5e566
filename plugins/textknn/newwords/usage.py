"""The spans that a sample uses often, and how each is used.

A use of a span starts and ends where the dictionary cuts. An occurrence that starts or ends inside
a dictionary word, as 门庆 does in 西门庆, is no use.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textknn.compiled import AHEAD, inner, int64, kernel, prefetch
from textknn.newwords import neighbours
from textknn.newwords.characters import BOUNDARY, MAX_LENGTH, SHORT_LENGTH
from textknn.newwords.marking import CUT, Sample
from textknn.text.codes import BASIC_PLANE
from textknn.threads import in_threads

Features = dict[str, np.ndarray]
"""Columns by name, with an element for each span."""

USAGE = np.dtype(
    [
        ("uses", np.float32),
        ("joins", np.float32),  # The uses that the HMM joins into one token.
        ("spread", np.float32),  # Different texts, divided by uses.
    ]
)
LEFT, RIGHT = range(2)
STARTS_PER_TASK = 1 << 19  # About how much a thread takes on at a time.
# A sort key holds this many characters, with the earliest in the highest bits.
KEY_LENGTH, KEY_CHARACTER_BITS = 4, 16
# A span with no more freedom than this is a fragment of something longer.
FRAGMENT_FREEDOM = 0.3


class Floors(NamedTuple):
    """A span is described if it has this many uses, or if the HMM joins it this many times."""

    uses: int
    joins: int


def find_usage(sample: Sample, floors: Floors) -> tuple[np.ndarray, Features]:
    """Every span that reaches a floor, as a matrix of n-grams, and its features.

    Those are the fields of USAGE, and of NEIGHBOURS with left_ and right_ before them. A single
    character gets only `uses`, and its other fields hold nothing of meaning.
    """
    starts, offsets = _starts_by_character(sample)
    boundness = neighbours.boundness(sample)

    def describe(part: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _describe_spans(sample, starts, part, boundness, floors)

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
    sample: Sample, starts: np.ndarray, offsets: np.ndarray, boundness: np.ndarray, floors: Floors
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The wanted spans that begin with some characters, with their USAGE and their NEIGHBOURS.

    A group of starts that share some characters is sorted in place by the next KEY_LENGTH, so that
    equal spans lie side by side. Those that share all of these too become a group in their turn.
    """
    places_in_all = offsets[-1] - offsets[0]
    room = places_in_all * MAX_LENGTH // floors.uses + places_in_all // floors.joins
    room += len(offsets)  # For the single characters.
    # Little of the room is ever used, and what is not written takes no memory.
    grams = np.empty((room, MAX_LENGTH), np.uint32)
    usage, sides = np.empty(room, USAGE), np.empty((room, 2), neighbours.NEIGHBOURS)
    tally = np.zeros(BASIC_PLANE, np.int32)
    found = 0
    groups = [(offsets[code], offsets[code + 1], int64(1)) for code in range(len(offsets) - 1)]
    while groups:
        begin, end, shared = groups.pop()
        if end - begin < min(floors.uses, floors.joins):
            continue
        places = starts[begin:end]
        keys = _sort(sample, places, shared)
        uses = np.empty(len(places), np.int32)
        shortest = 1 if shared == 1 else shared + 1
        for length in range(shortest, min(shared + KEY_LENGTH, MAX_LENGTH) + 1):
            depth, stop = length - shared, int64(0)
            while stop < len(places):
                first = stop
                stop, count = _next_span(sample.flags, keys, places, first, length, depth, uses)
                goes_on = depth == KEY_LENGTH and _key_character(keys[first], depth) != BOUNDARY
                if goes_on and stop - first >= floors.uses:
                    groups.append((begin + first, begin + stop, length))
                if _is_wanted(sample, uses[:count], length, floors) and _describe(
                    sample, uses[:count], length, boundness, tally, usage[found], sides[found]
                ):
                    for at in range(MAX_LENGTH):
                        grams[found, at] = sample.codes[uses[0] + at] if at < length else 0
                    found += 1
    return grams[:found].copy(), usage[:found].copy(), sides[:found].copy()


@inner
def _next_span(
    flags: np.ndarray,
    keys: np.ndarray,
    places: np.ndarray,
    at: int,
    length: int,
    depth: int,
    uses: np.ndarray,
) -> tuple[int, int]:
    """Go through the sorted places, from `at` on, that have the same `length` characters.

    The last `depth` of those are in the keys. Writes to `uses` the places after whose span the
    dictionary cuts. Returns where the next span's places start, and the number of uses.
    """
    span = _key_prefix(keys[at], depth)
    crosses_boundary = depth > 0 and _key_character(keys[at], depth) == BOUNDARY
    count = 0
    while at < len(places) and _key_prefix(keys[at], depth) == span:
        if not crosses_boundary:
            uses[count] = places[at]
            count += flags[places[at] + length - 1] & CUT != 0
        at += 1
    return at, count


@inner
def _is_wanted(sample: Sample, uses: np.ndarray, length: int, floors: Floors) -> bool:
    """Whether a span reaches either floor. A single character need only be used."""
    if len(uses) >= (1 if length == 1 else floors.uses):
        return True
    if len(uses) < floors.joins:
        return False
    return neighbours.count_joins(sample, uses, length) >= floors.joins


@inner
def _describe(
    sample: Sample,
    uses: np.ndarray,
    length: int,
    boundness: np.ndarray,
    tally: np.ndarray,
    usage: np.void,
    sides: np.ndarray,
) -> bool:
    """Fill one span's record of USAGE, and its two records of NEIGHBOURS. Says if it is to be kept.

    Most long spans are stretches of a repeated passage, and those are not.
    """
    usage["uses"] = len(uses)
    if length == 1:
        return True
    for side, distance in ((LEFT, int64(-1)), (RIGHT, length)):
        neighbours.describe_neighbours(sample, uses, distance, boundness, tally, sides[side])
        if length > SHORT_LENGTH and sides[side]["entropy"] <= FRAGMENT_FREEDOM:
            return False
    usage["joins"] = neighbours.count_joins(sample, uses, length)
    usage["spread"] = neighbours.count_texts(sample, uses, tally) / len(uses)
    return True


@kernel
def _sort(sample: Sample, places: np.ndarray, shared: int) -> np.ndarray:
    """Sort places by what follows their first `shared` characters, and return their keys.

    From a boundary on, a key's characters are 0.
    """
    codes, flags, sources = sample
    keys = np.zeros(len(places), np.int64)
    for index, place in enumerate(places):
        coming = int64(places[min(index + AHEAD, len(places) - 1)])
        prefetch(codes, coming)
        prefetch(flags, coming)
        prefetch(sources, coming)
        for depth in range(1, KEY_LENGTH + 1):
            code = int64(codes[place + shared + depth - 1])
            if code == BOUNDARY:
                break
            keys[index] |= code << _key_shift(depth)
    order = np.argsort(keys)
    for index, place in enumerate(places[order]):
        places[index] = place
    return keys[order]


@inner
def _key_shift(depth: int) -> int:
    """The lowest bit of a key's character at this depth, counted from 1."""
    return KEY_CHARACTER_BITS * (KEY_LENGTH - depth)


@inner
def _key_prefix(key: int, depth: int) -> int:
    """A key's characters up to this depth."""
    return key >> _key_shift(depth) if depth else 0


@inner
def _key_character(key: int, depth: int) -> int:
    """The code point in a key at this depth."""
    return key >> _key_shift(depth) & (1 << KEY_CHARACTER_BITS) - 1
