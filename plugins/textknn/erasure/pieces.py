"""Finding the stored texts that contain a piece of text, however it is spelt there."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.store import erasures, text_folders
from textknn.store.corpora import find, lock
from textknn.store.database import connect
from textknn.store.text_folders import BODIES
from textknn.text.codes import decode, encode
from textknn.text.folding import FULL_WIDTH_SHIFT, fold

MAX_PIECE_CHARACTERS = 1000
# How many characters on each side of the piece are shown.
CONTEXT_CHARACTERS = 15
# What may stand between two characters of the piece, and between two of its digits. These patterns
# mean the same to Python and to Arrow.
SPACE = "[ \t\r\n\u00a0\u2002\u2003\u2009\u202f\u3000]"
DASHES_OR_DOTS = "[-.‐‑‒–—―−─﹣]"
DIGIT_GAP = f"(?:{DASHES_OR_DOTS}|{SPACE})*"


@dataclass(frozen=True)
class Match:
    text_hash: int
    # The live records that have this text. An earlier version or a deleted row has none.
    ids: list[str]
    # The piece as the text spells it, with what stands round it.
    context: str


def matches(name: str, piece: str) -> list[Match]:
    """Every stored text with the piece in it, whatever its width, case, script and spacing."""
    pattern = _pattern(piece)
    with connect() as db:
        corpus = find(db, name)
        lock(db, corpus, "records")
        contexts = _contexts(text_folders.lost_texts(db, corpus), pattern)
        for folder in text_folders.named(db, corpus):
            contexts |= _contexts(text_folders.read(corpus, folder, BODIES), pattern)
        live = erasures.live_ids(db, corpus, list(contexts))
    found = [Match(text, live.get(text, []), context) for text, context in contexts.items()]
    return sorted(found, key=lambda match: (not match.ids, match.ids, match.context))


def _pattern(piece: str) -> str:
    """A regular expression for the piece in a text that `_plain` has been through."""
    if len(piece) > MAX_PIECE_CHARACTERS:
        raise InputError(f"A piece of text has at most {MAX_PIECE_CHARACTERS:,} characters.")
    plain = _plain(pa.array([piece.encode(errors="replace")], pa.string()))[0].as_py()
    characters = re.sub(f"(?<=[0-9]){DASHES_OR_DOTS}+(?=[0-9])", "", "".join(plain.split()))
    if not characters:
        raise InputError("The piece of text is blank.")
    pattern = re.escape(characters[0])
    for before, character in pairwise(characters):
        gap = DIGIT_GAP if before.isdigit() and character.isdigit() else f"{SPACE}*"
        pattern += gap + re.escape(character)
    return pattern


def _plain(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The texts in half width, lower case and Simplified script. Each character keeps its place."""
    codes, offsets = decode(texts)
    is_full_width = (codes >= ord("！")) & (codes <= ord("～"))
    return encode(fold(np.where(is_full_width, codes - FULL_WIDTH_SHIFT, codes)), offsets)


def _contexts(bodies: pa.Table, pattern: str) -> dict[int, str]:
    """For each text that the pattern matches, by hash, the first match and its surroundings."""
    if not bodies.num_rows:
        return {}
    plain = _plain(bodies["text"])
    rows = bodies.append_column("plain", plain).filter(pc.match_substring_regex(plain, pattern))
    contexts = {}
    for row in rows.to_pylist():
        found = re.search(pattern, row["plain"])
        assert found is not None
        start, stop = max(found.start() - CONTEXT_CHARACTERS, 0), found.end() + CONTEXT_CHARACTERS
        contexts[row["text_hash"]] = " ".join(row["text"][start:stop].split())
    return contexts
