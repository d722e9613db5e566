"""From a text as it was saved to the text that its author wrote."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.text.flaws import may_have_flaws
from textknn.text.markup import without_markup
from textknn.text.utf8 import one_array, strings_of, utf8_of
from textknn.text.wrapping import unwrap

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
    texts = one_array(texts.cast(pa.string()))
    # `_repair` is slow, and most texts need none.
    chosen = texts.is_valid() if drop_lines else pa.array(may_have_flaws(texts))
    patterns = [re.compile(pattern) for pattern in drop_lines]
    before = texts.filter(chosen).to_pylist()
    after = [_repair(text, patterns) for text in before]
    if after != before:
        texts = pc.replace_with_mask(texts, chosen, pa.array(after, pa.string()))
    return strings_of(*unwrap(*utf8_of(texts)))


def damaged_characters(texts: pa.Array) -> np.ndarray:
    """How many characters of each text are U+FFFD, which stands for bytes that didn't decode."""
    # Arrow's search for a pattern is several times faster than its search for a plain string.
    return pc.count_substring_regex(texts, "\ufffd").fill_null(0).to_numpy()


def _repair(text: str, drop_lines: Sequence[re.Pattern[str]]) -> str:
    """All of `clean` but the joining of wrapped lines, for one text."""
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
