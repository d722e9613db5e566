"""A file that is read line by line."""

import io
import itertools
import re
from collections.abc import Iterator
from typing import IO

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG
from textknn.text.encoding import encoding_of

# One bad byte in the sample rules out UTF-8, so the encoding is chosen from a short one.
ENCODING_SAMPLE_BYTES = 32 << 10
START_BYTES = 500_000
FIRST_LINES = 200
# In these, a line feed's byte is never part of another character.
BYTEWISE_CODECS = ("utf-8-sig", "gb18030", "big5hkscs")
_LONE_RETURN = re.compile(rb"\r[^\r\n]")


class TextFile:
    """`first_lines` are enough of the lines that aren't blank to tell the format."""

    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        self.file, self.start = file, file.read(START_BYTES)
        file.seek(0)
        self.codec = encoding_of(self.start[:ENCODING_SAMPLE_BYTES], encoding)
        lines = io.TextIOWrapper(io.BytesIO(self.start), self.codec, "replace")
        filled = (line.rstrip("\n") for line in lines if line.strip())
        self.first_lines = list(itertools.islice(filled, FIRST_LINES))

    def open(self) -> IO[str]:
        """Line ends are left as they are. Bytes that don't decode become U+FFFD."""
        return io.TextIOWrapper(self.file, self.codec, "replace", newline="")

    def lines(self) -> Iterator[str]:
        """With their line ends. One endless line is refused before it fills the memory."""
        return _lines_of(self.open())

    @property
    def has_line_feeds(self) -> bool:
        """Whether lines can be found in its bytes, without decoding them.

        Where carriage returns end the rows, a line feed is only a break within some cell.
        """
        has_only_feeds = b"\n" in self.start and not _LONE_RETURN.search(self.start)
        return self.codec in BYTEWISE_CODECS and has_only_feeds

    def lines_in(self, block: bytes, is_first: bool) -> Iterator[str]:
        """Like `lines`, for a block of the file. Only the first has a byte-order mark."""
        codec = self.codec if is_first else self.codec.removesuffix("-sig")
        text = io.TextIOWrapper(io.BytesIO(block), codec, "replace", newline="")
        return iter(text) if len(block) < MAX_DOCUMENT_BYTES else _lines_of(text)


def _lines_of(text: IO[str]) -> Iterator[str]:
    with text:
        while line := text.readline(MAX_DOCUMENT_BYTES):
            if len(line) == MAX_DOCUMENT_BYTES:
                raise InputError(sentence("it has a line %(reason)s", reason=TOO_LONG))
            yield line
