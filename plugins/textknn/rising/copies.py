"""Families of texts that copy one another: an advert, a template, or a caller's resubmissions.

`text.near_duplicates` cannot tell these. It takes whatever many texts share for boilerplate, and a
flood of adverts is just that. Here boilerplate is only what was common before the period, and two
texts are compared character by character, so that one which adds something of its own is no copy.

Only letters and Chinese characters are compared. A shingle is a run of them.
"""

from typing import NamedTuple

import numpy as np

from textknn.compiled import inner, int64, kernel
from textknn.newwords.characters import can_be_in_word
from textknn.text.hash_table import MIXER

SHINGLE_LENGTH = 4
COMPARED_CHARACTERS = 2000  # Of a longer text, only the start is compared.
# A copy shares this much with its original, and either so many characters or nearly all.
LEAST_SHARED, LEAST_SHARED_CHARACTERS, NEARLY_ALL = 0.5, 12, 0.8
# A text is no copy if this much of it, or so many characters, are in passages of its own.
OWN_SHARE, OWN_CHARACTERS = 0.3, 100
PASSAGE_LENGTH = 8  # A shorter difference is an edit, or a blank in a template.

# Boilerplate is a run of this length that this share of the earlier texts have, and so many.
BOILERPLATE_LENGTH, BOILERPLATE_SHARE, BOILERPLATE_TEXTS = 10, 0.02, 20
TEXTS_FOR_BOILERPLATE = 2000  # It is looked for in about this many of them.

# The tables of shingles hold no keys. A clash only loses a hint, or matches one shingle wrongly.
BOILERPLATE_BITS, LATEST_BITS, MARK_BITS = 22, 23, 20
# A text is compared with a family only if this share of its shingles were last seen there.
LEAST_VOTES = 0.1


class Copies(NamedTuple):
    families: np.ndarray
    """For each text, the first text of its family."""
    boilerplate: np.ndarray
    """Whether each character is boilerplate."""


def find_copies(codes: np.ndarray, offsets: np.ndarray, earlier_texts: int) -> Copies:
    """The families of folded texts in order of date. The first `earlier_texts` are the baseline."""
    is_compared = _is_compared(codes)
    letters, bounds = codes[is_compared], _bounds(is_compared, offsets)
    is_boilerplate = _boilerplate(
        _shingles(letters, bounds, BOILERPLATE_LENGTH), bounds, earlier_texts
    )
    families = _families(_shingles(letters, bounds, SHINGLE_LENGTH), bounds, is_boilerplate)
    in_codes = np.zeros(len(codes), bool)
    in_codes[is_compared] = is_boilerplate
    return Copies(families, in_codes)


def are_original(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Whether each of a few folded texts is no copy of all those before it, taken together.

    A template whose texts vary enough falls into several families. Together they give it away.
    """
    is_compared = _is_compared(codes)
    bounds = _bounds(is_compared, offsets)
    return _are_original(_shingles(codes[is_compared], bounds, SHINGLE_LENGTH), bounds)


def _is_compared(codes: np.ndarray) -> np.ndarray:
    return can_be_in_word(codes) & ((codes < ord("0")) | (codes > ord("9")))


@kernel
def _bounds(is_kept: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The texts' offsets among the characters that are kept."""
    bounds = np.zeros(len(offsets), np.int64)
    kept = 0
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            kept += is_kept[at]
        bounds[text + 1] = kept
    return bounds


@kernel
def _shingles(letters: np.ndarray, bounds: np.ndarray, length: int) -> np.ndarray:
    """For each character, a rolling hash of the `length` that end with it, or of as many as do."""
    hashes = np.empty(len(letters), np.uint32)
    oldest_weight = np.uint64(1)
    for _ in range(length):
        oldest_weight *= MIXER
    for text in range(len(bounds) - 1):
        state = np.uint64(0)
        for at in range(bounds[text], bounds[text + 1]):
            if at - length >= bounds[text]:
                state -= np.uint64(letters[at - length]) * oldest_weight
            state = (state + np.uint64(letters[at])) * MIXER
            hashes[at] = state >> np.uint64(32)
    return hashes


@inner
def _slot(shingle: int, bits: int) -> int:
    """A shingle's place in a table of 2 ** bits."""
    return shingle >> (32 - bits)


@kernel
def _boilerplate(shingles: np.ndarray, bounds: np.ndarray, earlier_texts: int) -> np.ndarray:
    """Whether each character is in a shingle that many of the earlier texts have."""
    counts = np.zeros(1 << BOILERPLATE_BITS, np.uint16)
    counted_for = np.zeros(1 << BOILERPLATE_BITS, np.int32)
    texts = range(0, earlier_texts, max(earlier_texts // TEXTS_FOR_BOILERPLATE, 1))
    for text in texts:
        stop = min(bounds[text + 1], bounds[text] + COMPARED_CHARACTERS)
        for at in range(bounds[text] + BOILERPLATE_LENGTH - 1, stop):
            slot = _slot(shingles[at], BOILERPLATE_BITS)
            counts[slot] += counted_for[slot] != text + 1
            counted_for[slot] = text + 1

    least = max(BOILERPLATE_TEXTS, BOILERPLATE_SHARE * len(texts))
    common = np.zeros(1 << BOILERPLATE_BITS, np.bool_)
    for slot in range(len(counts)):
        common[slot] = counts[slot] >= least
    is_boilerplate = np.zeros(len(shingles), np.bool_)
    for text in range(len(bounds) - 1):
        # Two shingles in a row must be common, since one alone may be a clash.
        for at in range(bounds[text] + BOILERPLATE_LENGTH, bounds[text + 1]):
            if (
                common[_slot(shingles[at], BOILERPLATE_BITS)]
                and common[_slot(shingles[at - 1], BOILERPLATE_BITS)]
            ):
                is_boilerplate[at - BOILERPLATE_LENGTH : at + 1] = True
    return is_boilerplate


@kernel
def _families(shingles: np.ndarray, bounds: np.ndarray, is_boilerplate: np.ndarray) -> np.ndarray:
    """For each text, the first of its family.

    A text is compared with the one family that last had most of its shingles. It joins if it copies
    the family's first text, or nearly all of its latest. Looser links would chain families.
    """
    families = np.arange(len(bounds) - 1)
    latest_member = np.arange(len(bounds) - 1)
    last_seen_in = np.full(1 << LATEST_BITS, -1, np.int32)
    votes = np.zeros(len(families), np.int32)
    marks = np.full(1 << MARK_BITS, -1, np.int32)
    shared = np.zeros(COMPARED_CHARACTERS, np.bool_)
    for text in range(len(families)):
        own = _compared(shingles, bounds, text)
        boilerplate = _compared(is_boilerplate, bounds, text)
        family = _likeliest_family(own, boilerplate, last_seen_in, votes)
        if family >= 0:
            for other, least in ((family, LEAST_SHARED), (latest_member[family], NEARLY_ALL)):
                _mark(_compared(shingles, bounds, other), other, marks)
                _find_shared(own, other, marks, shared)
                if _is_copy(shared, boilerplate, least):
                    families[text], latest_member[family] = family, text
                    break
        for shingle in own:
            last_seen_in[_slot(shingle, LATEST_BITS)] = families[text]
    return families


@kernel
def _are_original(shingles: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Whether each text is no copy of the pooled shingles of those before it."""
    marks = np.full(1 << MARK_BITS, -1, np.int32)
    shared = np.zeros(COMPARED_CHARACTERS, np.bool_)
    pool, is_original = int64(0), np.zeros(len(bounds) - 1, np.bool_)
    for text in range(len(bounds) - 1):
        own = _compared(shingles, bounds, text)
        _find_shared(own, pool, marks, shared)
        is_original[text] = not _is_copy(shared, np.zeros(len(own), np.bool_), LEAST_SHARED)
        _mark(own, pool, marks)
    return is_original


@kernel
def _compared(values: np.ndarray, bounds: np.ndarray, text: int) -> np.ndarray:
    """The values of those characters of a text that are compared."""
    return values[bounds[text] : min(bounds[text + 1], bounds[text] + COMPARED_CHARACTERS)]


@inner
def _likeliest_family(
    own: np.ndarray, boilerplate: np.ndarray, last_seen_in: np.ndarray, votes: np.ndarray
) -> int:
    """The family that last had most of a text's shingles, or -1. `votes` is left all zeros.

    Boilerplate has no vote, unless the text is nothing else.
    """
    voters = 0
    for is_boilerplate in boilerplate:
        voters += not is_boilerplate
    best, most = -1, 0
    for at in range(len(own)):
        family = last_seen_in[_slot(own[at], LATEST_BITS)]
        if family >= 0 and not (voters and boilerplate[at]):
            votes[family] += 1
            if votes[family] > most:
                best, most = family, votes[family]
    for shingle in own:
        votes[last_seen_in[_slot(shingle, LATEST_BITS)]] = 0
    return best if most >= LEAST_VOTES * voters else -1


@inner
def _mark(shingles: np.ndarray, other: int, marks: np.ndarray) -> None:
    """Note in `marks` that the text `other` has these shingles."""
    for shingle in shingles:
        marks[_slot(shingle, MARK_BITS)] = other


@inner
def _find_shared(own: np.ndarray, other: int, marks: np.ndarray, shared: np.ndarray) -> None:
    """Set `shared` for each character of a text that is in a shingle marked as that of `other`."""
    for at in range(len(own)):
        shared[at] = False
        if marks[_slot(own[at], MARK_BITS)] == other:
            for covered in range(max(at + 1 - SHINGLE_LENGTH, 0), at + 1):
                shared[covered] = True


@inner
def _is_copy(shared: np.ndarray, boilerplate: np.ndarray, least_share: float) -> bool:
    """Whether a text shares enough, with its boilerplate and without, and adds no passages."""
    length = len(boilerplate)
    in_common = free = free_in_common = in_passages = run = 0
    for at in range(length):
        in_common += shared[at]
        free += not boilerplate[at]
        free_in_common += shared[at] and not boilerplate[at]
        run = 0 if shared[at] else run + 1
        if run >= PASSAGE_LENGTH:
            in_passages += run if run == PASSAGE_LENGTH else 1
    return (
        in_common >= least_share * length
        and in_common >= min(LEAST_SHARED_CHARACTERS, NEARLY_ALL * length)
        and free_in_common >= least_share * free
        and in_passages < min(OWN_SHARE * length, OWN_CHARACTERS)
    )
