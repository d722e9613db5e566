"""Finding the few texts that cleaning may have to repair.

A flaw shows in three bytes. They are tested without a branch, so that the processor tests many
places at once, which is several times as fast as a regular expression.
"""

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, kernel
from textknn.text.utf8 import utf8_of

TAB, LINE_FEED, SPACE, DELETE = map(ord, "\t\n \x7f")
AMPERSAND, HASH, OPENING, CLOSING, SLASH, BANG = map(ord, "&#<>/!")
CAPITAL_A, CAPITAL_Z, SMALL_A, SMALL_Z = map(ord, "AZaz")
# The first bytes of U+0300 to U+037F, which hold the accents that stand apart from their letters.
ACCENT_LEADS = (0xCC, 0xCD)
ZERO_WIDTH_SPACE, BYTE_ORDER_MARK = (tuple(each.encode()) for each in "\u200b\ufeff")
FLAW_BYTES = 3


def may_have_flaws(texts: pa.Array) -> np.ndarray:
    """Whether each text has a control or invisible character, a lone accent, an entity or a tag."""
    utf8, offsets = utf8_of(texts)
    utf8, offsets = utf8[offsets[0] : offsets[-1]], offsets - offsets[0]
    places = np.flatnonzero(_flaw_starts(utf8, offsets))
    return np.diff(np.searchsorted(places, offsets)) > 0


@kernel
def _flaw_starts(utf8: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Whether a flaw starts at each byte."""
    starts = np.empty(len(utf8), np.bool_)
    seconds, thirds = utf8[1:], utf8[2:]
    for at in range(len(thirds)):
        starts[at] = _starts_flaw(utf8[at], seconds[at], thirds[at])
    # The last bytes of a text are tested again, without those of the next.
    for text in range(len(offsets) - 1):
        stop = offsets[text + 1]
        for at in range(max(offsets[text], stop - FLAW_BYTES + 1), stop):
            second = utf8[at + 1] if at + 1 < stop else SPACE
            starts[at] = _starts_flaw(utf8[at], second, SPACE)
    return starts


@inner
def _starts_flaw(first: int, second: int, third: int) -> bool:
    """Whether three bytes in a row are the start of a flaw."""
    is_control = (first < SPACE) & (first != TAB) & (first != LINE_FEED) | (first == DELETE)
    is_accent = (first == ACCENT_LEADS[0]) | (first == ACCENT_LEADS[1])
    is_space = _spell(first, second, third, ZERO_WIDTH_SPACE)
    is_invisible = is_space | _spell(first, second, third, BYTE_ORDER_MARK)
    is_name = _is_letter(second) & _is_letter(third)
    is_entity = (first == AMPERSAND) & ((second == HASH) | is_name)
    is_short_name = _is_letter(second) & (third == CLOSING)
    is_tag = (first == OPENING) & ((second == SLASH) | (second == BANG) | is_name | is_short_name)
    return is_control | is_accent | is_invisible | is_entity | is_tag


@inner
def _spell(first: int, second: int, third: int, character: tuple[int, ...]) -> bool:
    """Whether three bytes are the UTF-8 of a character."""
    return (first == character[0]) & (second == character[1]) & (third == character[2])


@inner
def _is_letter(byte: int) -> bool:
    """Whether a byte is an ASCII letter."""
    return (byte >= CAPITAL_A) & (byte <= CAPITAL_Z) | (byte >= SMALL_A) & (byte <= SMALL_Z)
