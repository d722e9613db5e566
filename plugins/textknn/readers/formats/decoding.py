"""A file's bytes as lines of text."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from textknn.errors import InputError
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG
from textknn.text.encoding import encoding_of

SAMPLE_BYTES = 200_000
# People name the encoding that they know, and their files hold characters of its superset.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "utf-8": "utf-8-sig"}


def codec_for(sample: bytes, setting: str | None) -> str:
    name = codecs.lookup(setting or encoding_of(sample)).name
    return _SUPERSETS.get(name, name)


def codec_of(file: IO[bytes], setting: str | None) -> str:
    """For a table. One bad byte in the sample rules out UTF-8, so the sample is kept short."""
    sample = file.read(32 << 10)
    file.seek(0)
    return codec_for(sample, setting)


@contextmanager
def text_of(file: IO[bytes], codec: str, newline: str | None = None) -> Iterator[IO[str]]:
    """From the start of the file, which stays open. Bytes that don't decode become U+FFFD."""
    file.seek(0)
    text = io.TextIOWrapper(file, codec, errors="replace", newline=newline)
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def lines_of(text: IO[str]) -> Iterator[str]:
    """With their line ends. One endless line is refused before it fills the memory."""
    while line := text.readline(MAX_DOCUMENT_BYTES):
        if len(line) == MAX_DOCUMENT_BYTES:
            raise InputError(f"it has a line {TOO_LONG}")
        yield line


def block_of(text: IO[str], size: int) -> str:
    """The next whole lines, of about this many bytes if they are Chinese."""
    return text.read(size // 3) + next(lines_of(text), "")


def first_lines(file: IO[bytes], codec: str) -> list[str]:
    """Enough of the lines that aren't blank to tell the format. The last may be cut short."""
    with text_of(file, codec) as text:
        lines = text.read(SAMPLE_BYTES).split("\n", 200)[:200]
    return [line for line in lines if line.strip()]
