"""Joining the lines of hard-wrapped text, so that no word is cut and a line is a paragraph."""

import numpy as np

from textknn.compiled import kernel

# Widths are in columns: one for ASCII and two for anything else. Verse is narrower than this.
NARROWEST, WIDEST = 36, 200
# A full line may fall this short of the margin, where the next character or mark didn't fit.
SLACK = 4
LEAST_EVIDENCE = 3
# How far above the margin a line must be to show that there is no margin.
OVERHANG = 2 * SLACK


@kernel
def unwrap(utf8: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The texts without outer white space, and with wrapped lines joined."""
    out = np.empty(offsets[-1] - offsets[0], np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        while start < stop and utf8[start] <= 0x20:
            start += 1
        while start < stop and utf8[stop - 1] <= 0x20:
            stop -= 1
        source, copy = utf8[start:stop], out[size : size + stop - start]
        breaks = 0
        for at in range(len(source)):
            copy[at] = source[at]
            breaks += source[at] == 0x0A
        # One text can hold parts wrapped at different margins.
        while breaks >= LEAST_EVIDENCE:
            starts, stops, widths = _lines(copy, breaks)
            margin = _margin(copy, starts, stops, widths)
            if not margin:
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
        if text[at] == 0x0A:
            found += 1
            starts[found] = at + 1
    for line in range(breaks + 1):
        stop = starts[line + 1] - 1
        while stop > starts[line] and text[stop - 1] == 0x20:
            stop -= 1
        # Anything past this many bytes is wider than any margin.
        head = text[starts[line] : min(stop, starts[line] + 2 * WIDEST + 64)]
        width = 0
        for at in range(len(head)):
            width += (head[at] < 0x80) + 2 * (head[at] >= 0xC0)
        stops[line], widths[line] = stop, width
    return starts, stops, widths


@kernel
def _character(text: np.ndarray, at: int) -> int:
    """The three-byte character that starts here, or 0."""
    if at < 0 or at + 2 >= len(text) or text[at] >> 4 != 0xE:
        return 0
    return (text[at] & 0xF) << 12 | (text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F


@kernel
def _starts_paragraph(text: np.ndarray, at: int) -> bool:
    """Blank, indented, or a heading in 【】."""
    first = _character(text, at)
    return text[at] <= 0x20 or first == 0x3000 or first == 0x3010


@kernel
def _margin(text: np.ndarray, starts: np.ndarray, stops: np.ndarray, widths: np.ndarray) -> int:
    """The width at which a text was wrapped, or 0.

    The evidence is lines of one width that stop on a Chinese character and go on without an
    indent. They must outnumber the lines that overhang them, and those that stop so at other
    widths. A list of headlines can look like that too, but no sentence runs across its lines.
    """
    cut_at = np.zeros(WIDEST + 1, np.int64)
    cuts = 0
    for line in range(len(widths) - 1):
        ends_in_han = 0x4E00 <= _character(text, stops[line] - 3) <= 0x9FFF
        is_cut = ends_in_han and not _starts_paragraph(text, starts[line + 1])
        if is_cut and NARROWEST <= widths[line] <= WIDEST:
            cut_at[widths[line]] += 1
            cuts += 1
    if cuts < LEAST_EVIDENCE:
        return 0
    margin, evidence = 0, 0
    for width in range(NARROWEST, WIDEST + 1):
        near = 0
        for short in range(SLACK):
            near += cut_at[width - short]
        if near > evidence:
            margin, evidence = width, near
    overhanging = 0
    for line in range(len(widths)):
        overhanging += widths[line] > margin + OVERHANG
    if evidence < max(LEAST_EVIDENCE, 2 * overhanging) or 2 * evidence <= cuts:
        return 0
    has_comma, has_full_stop = False, False
    for line in range(len(widths) - 1):
        if margin - SLACK <= widths[line] <= margin:
            for at in range(starts[line], stops[line + 1]):
                has_comma |= _character(text, at) == 0xFF0C and at < stops[line]
                has_full_stop |= _character(text, at) == 0x3002
            if has_comma and has_full_stop:
                return margin
    return 0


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
        if joins and text[stop] == 0x20 and max(text[stop - 1], text[starts[line + 1]]) < 0x80:
            stop += 1
        source, target = text[starts[line] : stop], text[size:]
        for at in range(len(source)):
            target[at] = source[at]
        size += len(source)
        breaks += not joins and not is_last
    return size, breaks
