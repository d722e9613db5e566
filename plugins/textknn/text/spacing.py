"""A text file with a space between its words."""

import io
import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from textknn.errors import InputError
from textknn.text.codes import decode_strings, separated, text_of
from textknn.text.encoding import encoding_of
from textknn.text.segmenter import Segmenter
from textknn.threads import in_threads

log = logging.getLogger(__name__)

CHUNK = 1 << 18  # About how much of the file a thread cuts at a time.
# By code point, up to just past the last white space. Higher ones are clipped to the last entry.
WHITE_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])


def spaced_lines(file: Any, segmenter: Segmenter, encoding: str | None = None) -> Iterator[str]:
    """The lines of a binary file, many at a time, in order."""
    buffered = io.BufferedReader(file, CHUNK)
    try:
        reader = io.TextIOWrapper(buffered, encoding_of(buffered.peek(), encoding), "replace")
    except LookupError:
        raise InputError(f"encoding: {encoding!r} is not known") from None
    chunks = iter(lambda: reader.readlines(CHUNK), [])
    damaged = 0
    for text in in_threads(lambda lines: spaced(lines, segmenter), chunks):
        damaged += text.count("\ufffd")
        yield text if text.endswith("\n") else text + "\n"
    if damaged:
        log.warning("Damaged characters, read as %s: %d. See --encoding", reader.encoding, damaged)


def spaced(lines: list[str], segmenter: Segmenter) -> str:
    """The lines with a space between words, except beside white space that is there already."""
    codes, offsets = decode_strings(lines)
    blank = WHITE_SPACE.take(codes, mode="clip")
    gaps = segmenter.ends(codes, offsets) & ~blank & ~np.append(blank[1:], True)
    return text_of(separated(codes, gaps, ord(" ")))
