"""Bytes to text, for every file that a user hands us."""

import codecs

# UTF-16 counts only with its byte-order mark, as GBK files padded with NULs would pass for it.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "big5hkscs")
# People name the encoding that they know, and their files hold characters of its superset.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "utf-8": "utf-8-sig"}
# A few GBK characters can be valid UTF-8 by chance. Text with this many trailing bytes cannot.
_SURE_TRAILING_BYTES = 64


def encoding_of(sample: bytes, encoding: str | None = None) -> str:
    """The codec for a file that starts with these bytes. `encoding` is the user's choice."""
    name = codecs.lookup(encoding or _detected(sample)).name
    return _SUPERSETS.get(name, name)


def _detected(sample: bytes) -> str:
    """chardet takes a sixth of a second to start, so it is asked only if there is doubt."""
    if _is_surely_utf8(sample):
        return "utf-8"
    import chardet

    found = chardet.detect(
        sample, include_encodings=ENCODINGS, no_match_encoding="gb18030", compat_names=False
    )
    # chardet calls a file with NUL bytes binary. Those that hold Chinese text are old GBK files.
    return found["encoding"] or "gb18030"


def _is_surely_utf8(sample: bytes) -> bool:
    try:
        # The sample may end inside a character.
        text, size = codecs.utf_8_decode(sample, "strict", False)
    except UnicodeDecodeError:
        return False
    return size - len(text) >= _SURE_TRAILING_BYTES


def decode(data: bytes, encoding: str | None = None) -> str:
    """A whole file's text. Bytes that don't decode become U+FFFD."""
    return data.decode(encoding_of(data, encoding), "replace")
