"""Bytes to text, for every file that a user hands us."""

import codecs

# UTF-16 counts only with its byte-order mark, as GBK files padded with NULs would pass for it.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030", "big5hkscs")
# People name the encoding that they know, and their files hold characters of its superset.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "utf-8": "utf-8-sig"}


def encoding_of(sample: bytes, encoding: str | None = None) -> str:
    """The codec for a file that starts with these bytes. `encoding` is the user's choice."""
    import chardet

    encoding = (
        encoding
        or chardet.detect(
            sample, include_encodings=ENCODINGS, no_match_encoding="gb18030", compat_names=False
        )["encoding"]
    )
    # chardet calls a file with NUL bytes binary. Those that hold Chinese text are old GBK files.
    name = codecs.lookup(encoding or "gb18030").name
    return _SUPERSETS.get(name, name)


def decode(data: bytes, encoding: str | None = None) -> str:
    """A whole file's text. Bytes that don't decode become U+FFFD."""
    return data.decode(encoding_of(data, encoding), "replace")
