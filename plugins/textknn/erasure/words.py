"""Which words leave with some texts.

A discovered word or a removal can be a person's name. It goes once no stored text contains it, in
any spelling. That depends only on the texts that remain, so erasing them one at a time leaves what
erasing them together does.
"""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.pipeline.discovery import DROPPED
from textknn.store import erasures, lake, text_folders, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.runs import Run
from textknn.store.text_folders import BODIES
from textknn.text import lexicon
from textknn.text.codes import decode, decode_strings
from textknn.text.folding import fold, fold_strings, fold_text


def vanishing_words(
    db: Database, corpus: Corpus, versions: Sequence[Run], erased: pa.Table, piece: str | None
) -> list[str]:
    """The recorded words and dropped candidates that the `erased` texts have, and no others.

    `piece` is what the texts were searched for, if they were. A word that contains it goes too.
    Otherwise a word that a person added is theirs, and stays.
    """
    recorded = erasures.recorded_words(db, corpus)
    for version in versions:
        recorded.update(dropped_candidates(version)["word"].to_pylist())

    spelling_of = dict(zip(recorded, fold_strings(recorded), strict=True))
    spellings = set(spelling_of.values())

    folded_piece = fold_text(piece or "")
    from_texts = spellings - erasures.added_words(db, corpus)
    candidates = _occurring(from_texts, erased["text"])
    if folded_piece:
        candidates |= {word for word in from_texts if word in folded_piece}
        candidates |= {word for word in spellings if folded_piece in word}

    hashes = erased["text_hash"].to_pylist()
    for folder in text_folders.named(db, corpus):
        if not candidates:
            break
        table = text_folders.read(corpus, folder, BODIES)
        remaining = table.filter(pc.invert(texts.among(table, hashes)))
        candidates -= _occurring(candidates, remaining["text"])
    return sorted(word for word, spelling in spelling_of.items() if spelling in candidates)


def dropped_candidates(version: Run) -> pa.Table:
    """What a version's discovery considered and turned down, in DROPPED."""
    if not version.paths.get("discover"):
        return DROPPED.empty_table()
    return lake.read_table(version.location("discover"), DROPPED)


def _occurring(words: Collection[str], bodies: pa.ChunkedArray) -> set[str]:
    """Those of some folded words that the texts have, in any spelling."""
    word_codes, word_offsets = decode_strings(words)
    strings, nodes = lexicon.build(word_codes, word_offsets[:-1], word_offsets[1:])
    codes, offsets = decode(bodies)
    counts, _ = lexicon.scan(strings, fold(codes), offsets, np.zeros(strings.size, bool))
    return {word for word, count in zip(words, counts[nodes], strict=True) if count}
