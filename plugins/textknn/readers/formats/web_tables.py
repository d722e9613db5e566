"""A table in a web page, or in a saved one (MHTML), which many systems export as .xls."""

from collections.abc import Iterator
from typing import Any

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.cells import check_width
from textknn.readers.formats.chunk import Chunk, Options
from textknn.readers.formats.grid import Grid, Row
from textknn.readers.formats.text_file import TextFile
from textknn.readers.limits import MAX_WHOLE_BYTES
from textknn.text.encoding import decode


def is_web_page(text: TextFile) -> bool:
    return (
        "".join(text.first_lines[:1]).lstrip().lower().startswith(("<", "mime-version:", "from:"))
    )


def read_web_table(text: TextFile, options: Options) -> Iterator[Chunk]:
    """The table with the most rows. Any others lay out the page."""
    from selectolax.lexbor import LexborHTMLParser

    content = text.file.read(MAX_WHOLE_BYTES + 1)
    if len(content) > MAX_WHOLE_BYTES:
        raise InputError(
            sentence(
                "it is a web page of over %(limit)s MB. Save it as CSV", limit=MAX_WHOLE_BYTES >> 20
            )
        )
    pages = [content]
    if not text.first_lines[0].lstrip().startswith("<"):
        import email.policy

        parts: Any = email.message_from_bytes(content, policy=email.policy.default).walk()
        pages = [p.get_payload(decode=True) for p in parts if p.get_content_type() == "text/html"]
    rows_by_table: dict[int, list[Any]] = {}
    trees = [LexborHTMLParser(decode(page, options.settings.encoding)) for page in pages]
    for tree in trees:
        for line_break in tree.css("br"):
            line_break.replace_with("\n")
        for row in tree.css("table > * > tr"):
            rows_by_table.setdefault(row.parent.parent.mem_id, []).append(row)  # type: ignore[union-attr]
    if not rows_by_table:
        raise InputError(sentence("not a real workbook. Open it, and save it as xlsx or CSV"))
    return Grid(_rows(max(rows_by_table.values(), key=len)), options).chunks()


def _rows(rows: list[Any]) -> Iterator[Row]:
    """As in a sheet, a cell that spans rows gives its value to each."""
    # By column: a spanning cell's text, and the first row that it no longer covers.
    spanning: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows, 1):
        waiting = (node for node in row.iter() if node.tag in ("td", "th"))
        cells: list[str] = []
        while True:
            text, until = spanning.get(len(cells), ("", 0))
            if number < until:
                cells.append(text)
            elif (cell := next(waiting, None)) is not None:
                width = _span(cell, "colspan")
                check_width(len(cells) + width)
                for text in [cell.text().strip()] + [""] * (width - 1):
                    spanning[len(cells)] = text, number + _span(cell, "rowspan")
                    cells.append(text)
            else:
                break
        yield number, cells


def _span(cell: Any, attribute: str) -> int:
    value = cell.attributes.get(attribute) or ""
    return max(int(value), 1) if value.isdecimal() else 1
