"""Replacing phone, ID and bank card numbers and email addresses by a placeholder for their kind.

Most text has none, so a kernel first finds the few passages with an @ or with seven digits close
together. Only those are matched against the patterns in `personal_forms`.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, int64, kernel
from textknn.text.codes import BASIC_PLANE, codes_of, decode, encode, text_of
from textknn.text.personal_forms import (
    NARROW,
    PATTERNS,
    PLACEHOLDERS,
    Patterns,
    has_long_number,
    personal_spans,
)
from textknn.text.utf8 import one_array

__all__ = [
    "PLACEHOLDERS",
    "are_personal",
    "is_personal",
    "mask",
    "mask_codes",
    "mask_text",
    "places_before_masking",
]

FEWEST_DIGITS = 7  # A landline number without its area code.
LONGEST_GAP = 4  # Characters between two groups of a number's digits, as in ") - ".
# How many characters on each side the patterns need to see.
NUMBER_CONTEXT, ADDRESS_CONTEXT = 24, 100

_OTHER, _DIGIT, _SEPARATOR, _DOT, _AT_SIGN = range(5)
_ROLES = np.full(BASIC_PLANE, _OTHER, np.uint8)
_ROLES[codes_of("0123456789")] = _DIGIT
_ROLES[codes_of(" -()")] = _SEPARATOR
_ROLES[ord(".")] = _DOT
_ROLES[ord("@")] = _AT_SIGN
_ROLES[list(NARROW)] = _ROLES[list(NARROW.values())]
_NARROWED = np.arange(BASIC_PLANE, dtype=np.uint32)
_NARROWED[list(NARROW)] = list(NARROW.values())

_DIGIT_OR_AT_SIGN = re.compile(r"[\d@＠]")
_PLACEHOLDER_CODES = {placeholder: codes_of(placeholder) for placeholder in PLACEHOLDERS}


def mask(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The texts with each personal number replaced. A null stays null.

    Masking a masked text changes nothing.
    """
    import pyarrow.compute as pc

    texts = one_array(texts)
    codes, offsets = decode(texts)
    masked_codes, masked_offsets = mask_codes(codes, offsets)
    if masked_codes is codes:
        return texts
    masked = encode(masked_codes, masked_offsets).cast(texts.type)
    return pc.if_else(texts.is_valid(), masked, texts) if texts.null_count else masked


def mask_text(text: str) -> str:
    """`mask` for one text."""
    masked, _ = mask_codes(codes_of(text), np.array([0, len(text)]))
    return text_of(masked)


def mask_codes(
    codes: np.ndarray, offsets: np.ndarray, patterns: Patterns = PATTERNS
) -> tuple[np.ndarray, np.ndarray]:
    """`mask` for decoded texts. If there is nothing to replace, it returns the same arrays."""
    passages = _passages(codes, offsets, _ROLES)
    pieces = []
    growth = np.zeros(len(offsets), np.int64)
    copied = 0
    for text, start, stop, placeholder in _found(codes, passages, patterns):
        pieces += [codes[copied:start], _PLACEHOLDER_CODES[placeholder]]
        growth[text + 1] += len(placeholder) - (stop - start)
        copied = stop
    if not pieces:
        return codes, offsets
    return np.concatenate([*pieces, codes[copied:]]), offsets + np.cumsum(growth)


def places_before_masking(codes: np.ndarray, patterns: Patterns = PATTERNS) -> np.ndarray:
    """For each code of one text once it is masked, where it was before.

    All of a placeholder's codes have the place where its number started.
    """
    copies = np.ones(len(codes), np.int64)
    passages = _passages(codes, np.array([0, len(codes)]), _ROLES)
    for _, start, stop, placeholder in _found(codes, passages, patterns):
        copies[start:stop] = 0
        copies[start] = len(placeholder)
    return np.repeat(np.arange(len(codes)), copies)


def is_personal(term: str, patterns: Patterns = PATTERNS) -> bool:
    """Whether a word may be a personal number, and so must not be learnt or shown.

    A word has lost its context, so any number that is long enough to be a landline's counts,
    unless it is a 400 or 800 line or a date.
    """
    if not _DIGIT_OR_AT_SIGN.search(term):
        return False
    term = term.translate(NARROW)
    return has_long_number(term, patterns) or any(personal_spans(term, patterns))


def are_personal(
    codes: np.ndarray, offsets: np.ndarray, patterns: Patterns = PATTERNS
) -> np.ndarray:
    """`is_personal` for each of many decoded words."""
    personal = np.zeros(len(offsets) - 1, bool)
    for word, _, _ in _passages(codes, offsets, _ROLES).tolist():
        personal[word] = is_personal(text_of(codes[offsets[word] : offsets[word + 1]]), patterns)
    return personal


def _found(
    codes: np.ndarray, passages: np.ndarray, patterns: Patterns
) -> Iterator[tuple[int, int, int, str]]:
    """For each personal number: its text, its start and stop in `codes`, and its placeholder."""
    if not len(passages):
        return
    narrowed, end = text_of(_narrowed(codes, passages, _NARROWED)), 0
    for text, first, last in passages.tolist():
        passage = narrowed[end : end + last - first]
        end += len(passage)
        for start, stop, placeholder in personal_spans(passage, patterns):
            yield text, first + start, first + stop, placeholder


@kernel
def _narrowed(codes: np.ndarray, passages: np.ndarray, narrow: np.ndarray) -> np.ndarray:
    """The passages one after another, with each character as the patterns are to see it."""
    size = 0
    for _, start, stop in passages:
        size += stop - start
    joined, size = np.empty(size, np.uint32), 0
    for _, start, stop in passages:
        for code in codes[start:stop]:
            joined[size] = narrow[code] if code < len(narrow) else code
            size += 1
    return joined


@kernel
def _passages(codes: np.ndarray, offsets: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """A row of (text, start, stop) for each passage that may hold a personal number.

    A passage is an @ or a chain of FEWEST_DIGITS digits, with its context. Those that overlap
    are joined.
    """
    # A text's passages do not overlap, and all but one of them are longer than NUMBER_CONTEXT.
    passages = np.empty((len(codes) // NUMBER_CONTEXT + len(offsets), 3), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        characters = codes[offsets[text] : offsets[text + 1]]
        at = _next_digit_or_at_sign(characters, 0, roles)
        while at < len(characters):
            if roles[characters[at]] == _AT_SIGN:
                end, context, is_candidate = at + 1, ADDRESS_CONTEXT, True
            else:
                end, digits = _chain(characters, at, roles)
                context, is_candidate = NUMBER_CONTEXT, digits >= FEWEST_DIGITS
            if is_candidate:
                start = offsets[text] + max(at - context, 0)
                stop = offsets[text] + min(end + context, len(characters))
                while count and start < passages[count - 1, 2]:
                    count -= 1
                    start, stop = min(start, passages[count, 1]), max(stop, passages[count, 2])
                passages[count, 0], passages[count, 1], passages[count, 2] = text, start, stop
                count += 1
            at = _next_digit_or_at_sign(characters, end, roles)
    return passages[:count]


@inner
def _role(code: int, roles: np.ndarray) -> int:
    """What a character can be in a personal number."""
    return roles[code] if code < len(roles) else _OTHER


@inner
def _next_digit_or_at_sign(characters: np.ndarray, start: int, roles: np.ndarray) -> int:
    """The first such position from `start` on, or the text's length if there is none."""
    for at in range(np.uint64(start), np.uint64(len(characters))):
        role = _role(characters[at], roles)
        if (role == _DIGIT) | (role == _AT_SIGN):
            return int64(at)
    return len(characters)


@inner
def _chain(characters: np.ndarray, start: int, roles: np.ndarray) -> tuple[int, int]:
    """The end of the digits from `start` on that only short gaps divide, and how many they are."""
    end, digits = start, 0
    for at in range(start, len(characters)):
        role = _role(characters[at], roles)
        if role == _DIGIT:
            end, digits = at + 1, digits + 1
        elif role == _DOT:
            # Tables are full of decimal points. In a phone number, four digits follow a dot.
            if _digits_from(characters, at + 1, roles) != 4:
                break
        elif role != _SEPARATOR or at - end >= LONGEST_GAP:
            break
    return end, digits


@inner
def _digits_from(characters: np.ndarray, start: int, roles: np.ndarray) -> int:
    """How many digits stand in a row from `start` on."""
    at = start
    while at < len(characters) and _role(characters[at], roles) == _DIGIT:
        at += 1
    return at - start
