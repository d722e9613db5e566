"""Joining the lines of hard-wrapped text, so that no word is cut and a line is a paragraph."""

import numpy as np

from textknn.compiled import inner, kernel
from textknn.text.chinese import UNIFIED
from textknn.text.utf8 import character_at

# Widths are in columns: one for ASCII and two for anything else. Verse is narrower than this.
NARROWEST, WIDEST = 36, 200
# A line's width is measured over this many bytes at most, which is wider than any margin.
MEASURED_BYTES = 2 * WIDEST + 64
# A full line may fall this short of the margin, where the next character or mark didn't fit.
SLACK = 4
# It takes this many lines of one width to show a margin.
LEAST_EVIDENCE = 3
# How far above the margin a line must be to show that there is no margin.
OVERHANG = 2 * SLACK

NEWLINE, SPACE, WIDE_SPACE, HEADING, COMMA, FULL_STOP = map(ord, "\n \u3000【，。")
CHINESE_BYTES = 3


@kernel
def unwrap(utf8: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The texts without outer white space, and with wrapped lines joined."""
    out = np.empty(offsets[-1] - offsets[0], np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        while start < stop and utf8[start] <= SPACE:
            start += 1
        while start < stop and utf8[stop - 1] <= SPACE:
            stop -= 1
        source, copy = utf8[start:stop], out[size : size + stop - start]
        breaks = 0
        for at in range(len(source)):
            copy[at] = source[at]
            breaks += source[at] == NEWLINE
        # One text can hold parts wrapped at different margins.
        while breaks >= LEAST_EVIDENCE:
            starts, stops, widths = _lines(copy, breaks)
            margin = _margin(copy, starts, stops, widths)
            if not margin or not _is_prose(copy, starts, stops, widths, margin):
                break
            length, breaks = _join(copy, starts, stops, widths, margin)
            copy = copy[:length]
        size += len(copy)
        out_offsets[text + 1] = size
    return out, out_offsets


@kernel
def _lines(text: np.ndarray, breaks: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each line's start, its stop without trailing spaces, and its width."""
    starts = np.empty(breaks + 2, np.int64)
    stops, widths = np.empty(breaks + 1, np.int64), np.empty(breaks + 1, np.int64)
    starts[0], starts[-1] = 0, len(text) + 1
    found = 0
    for at in range(len(text)):
        if text[at] == NEWLINE:
            found += 1
            starts[found] = at + 1
    for line in range(breaks + 1):
        stop = starts[line + 1] - 1
        while stop > starts[line] and text[stop - 1] == SPACE:
            stop -= 1
        head = text[starts[line] : min(stop, starts[line] + MEASURED_BYTES)]
        width = 0
        for at in range(len(head)):
            is_ascii, starts_other = head[at] < 0x80, head[at] >= 0xC0
            width += is_ascii + 2 * starts_other
        stops[line], widths[line] = stop, width
    return starts, stops, widths


@inner
def _starts_paragraph(text: np.ndarray, at: int) -> bool:
    """Whether the line that starts here is blank, indented, or a heading in 【】."""
    first, _ = character_at(text, at)
    return first <= SPACE or first in (WIDE_SPACE, HEADING)


@kernel
def _margin(text: np.ndarray, starts: np.ndarray, stops: np.ndarray, widths: np.ndarray) -> int:
    """The width at which a text seems to be wrapped, or 0.

    The evidence is lines of one width that stop on a Chinese character and go on without an
    indent. They must outnumber those that stop so at other widths, and be twice as many as the
    lines that overhang them.
    """
    cuts_by_width = np.zeros(WIDEST + 1, np.int64)
    cuts = 0
    for line in range(len(widths) - 1):
        if NARROWEST <= widths[line] <= WIDEST and not _starts_paragraph(text, starts[line + 1]):
            last, _ = character_at(text, stops[line] - CHINESE_BYTES)
            if UNIFIED.first <= last <= UNIFIED.last:
                cuts_by_width[widths[line]] += 1
                cuts += 1
    margin, evidence = 0, 0
    for width in range(NARROWEST, WIDEST + 1):
        near = 0
        for short in range(SLACK):
            near += cuts_by_width[width - short]
        if near > evidence:
            margin, evidence = width, near
    overhanging = 0
    for width in widths:  # With np.sum, loading this kernel would import SciPy.
        overhanging += width > margin + OVERHANG
    is_enough = 2 * evidence > cuts and evidence >= max(LEAST_EVIDENCE, 2 * overhanging)
    return margin if is_enough else 0


@inner
def _is_prose(
    text: np.ndarray, starts: np.ndarray, stops: np.ndarray, widths: np.ndarray, margin: int
) -> bool:
    """Whether some full line has a comma, and some full line or the next has a full stop.

    A list of headlines can seem to have a margin too, but no sentence runs across its lines.
    """
    has_comma, has_full_stop = False, False
    for line in range(len(widths) - 1):
        if margin - SLACK <= widths[line] <= margin:
            for at in range(starts[line], stops[line + 1]):
                code, _ = character_at(text, at)
                has_comma |= code == COMMA and at < stops[line]
                has_full_stop |= code == FULL_STOP
            if has_comma and has_full_stop:
                return True
    return False


@kernel
def _join(
    text: np.ndarray, starts: np.ndarray, stops: np.ndarray, widths: np.ndarray, margin: int
) -> tuple[int, int]:
    """Join each full line to the next, in place. Returns the length and the breaks left."""
    size, breaks = 0, 0
    for line in range(len(widths)):
        is_last = line == len(widths) - 1
        is_full = margin - SLACK <= widths[line] <= margin + OVERHANG
        joins = is_full and not is_last and not _starts_paragraph(text, starts[line + 1])
        stop = stops[line] if joins else min(starts[line + 1], len(text))
        # A space between two Latin words is not padding.
        if joins and text[stop] == SPACE and max(text[stop - 1], text[starts[line + 1]]) < 0x80:
            stop += 1
        source, target = text[starts[line] : stop], text[size:]
        for at in range(len(source)):
            target[at] = source[at]
        size += len(source)
        breaks += not joins and not is_last
    return size, breaks
