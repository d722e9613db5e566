"""From a text as it was saved to the text that its author wrote."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.compiled import kernel
from textknn.text.hashing import text_hashes
from textknn.text.markup import without_markup
from textknn.text.utf8 import one_array, strings_of, utf8_of
from textknn.text.wrapping import unwrap

__all__ = ["clean", "damaged_characters", "text_hashes"]

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]+")
# macOS stores an accent apart from its letter. Normalising all of a text would change more.
_ACCENTED = re.compile(r"[^\u0300-\u037f]?[\u0300-\u037f]{1,8}")
# Exports escape markup twice or three times, but not without end.
_MOST_ESCAPES = 8


def clean(texts: pa.Array | pa.ChunkedArray, drop_lines: Sequence[str] = ()) -> pa.StringArray:
    """Without control characters, markup, entities, hard wraps or lines that match a pattern.

    A line is then a paragraph. Other white space and typography stay, as they tell classes apart.
    A null becomes empty.
    """
    utf8, offsets = utf8_of(texts)
    chosen = np.ones(len(texts), bool) if drop_lines else _may_need_repair(utf8, offsets)
    if chosen.any():
        texts, mask = one_array(texts.cast(pa.string())), pa.array(chosen)
        patterns = [re.compile(pattern) for pattern in drop_lines]
        before = texts.filter(mask).to_pylist()
        after = [_repair(text or "", patterns) for text in before]
        if after != before:
            utf8, offsets = utf8_of(pc.replace_with_mask(texts, mask, pa.array(after, pa.string())))
    return strings_of(*unwrap(utf8, offsets))


def damaged_characters(texts: pa.Array) -> np.ndarray:
    """How many characters of each text are U+FFFD, which stands for bytes that didn't decode."""
    return _count_replacements(*utf8_of(texts))


def _repair(text: str, drop_lines: Sequence[re.Pattern[str]]) -> str:
    for _ in range(_MOST_ESCAPES):
        text = _INVISIBLE.sub("", _COLOUR_CODE.sub("", text) if "\x1b" in text else text)
        for line_end in ("\r\n", "\r", "\v", "\f"):
            text = text.replace(line_end, "\n")
        escaped, text = text, without_markup(text)
        if text == escaped:
            break
    if not unicodedata.is_normalized("NFC", text):
        text = _ACCENTED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    for pattern in drop_lines:
        text = "\n".join(line for line in text.split("\n") if not pattern.search(line))
    return text


@kernel
def _may_need_repair(utf8: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """False only for texts that `_repair` would leave as they are. Free of branches, for SIMD."""
    chosen = np.zeros(len(offsets) - 1, np.bool_)
    for index in range(len(chosen)):
        text = utf8[offsets[index] : offsets[index + 1]]
        found = False
        for at in range(len(text)):
            byte = text[at]
            control = (byte < 0x09) | (byte > 0x0A) & (byte < 0x20) | (byte == 0x7F)
            found |= control | (byte == 0xCC) | (byte == 0xCD)
        seconds, thirds = text[1:], text[2:]
        for at in range(len(thirds)):
            first, second, third = text[at], seconds[at], thirds[at]
            letters = (second > 0x40) & (second < 0x7B) & (third > 0x40) & (third < 0x7B)
            found |= (first == 0x26) & (letters | (second == 0x23))
            found |= (first == 0x3C) & (letters | (second == 0x2F) | (second == 0x21))
            found |= (first == 0x3C) & (third == 0x3E)
            found |= (first == 0xEF) & (second == 0xBB) & (third == 0xBF)
            found |= (first == 0xE2) & (second == 0x80) & (third == 0x8B)
        chosen[index] = found
    return chosen


@kernel
def _count_replacements(utf8: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for index in range(len(counts)):
        text = utf8[offsets[index] : offsets[index + 1]]
        seconds, thirds = text[1:], text[2:]
        count = 0
        for at in range(len(thirds)):
            count += (text[at] == 0xEF) & (seconds[at] == 0xBF) & (thirds[at] == 0xBD)
        counts[index] = count
    return counts
