"""Which words leave with some texts.

A discovered word can be a person's name. It goes once no stored text contains it. That depends only
on the texts that remain, so erasing them one at a time leaves what erasing them together does.
"""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from textknn.pipeline.discovery import DROPPED
from textknn.store import erasures, lake, text_folders, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.runs import Run
from textknn.store.text_folders import BODIES
from textknn.text.folding import fold_text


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

    folded_piece = fold_text(piece or "")
    gone = f"{_folded(erased)}\n{folded_piece}"
    candidates = {word for word in recorded - erasures.added_words(db, corpus) if word in gone}
    if folded_piece:
        candidates |= {word for word in recorded if folded_piece in word}

    hashes = erased["text_hash"].to_pylist()
    for folder in text_folders.named(db, corpus):
        if not candidates:
            break
        table = text_folders.read(corpus, folder, BODIES)
        remaining = _folded(table.filter(pc.invert(texts.among(table, hashes))))
        candidates = {word for word in candidates if word not in remaining}
    return sorted(candidates)


def dropped_candidates(version: Run) -> pa.Table:
    """What a version's discovery considered and turned down, in DROPPED."""
    if not version.paths.get("discover"):
        return DROPPED.empty_table()
    return lake.read_table(version.location("discover"), DROPPED)


def _folded(bodies: pa.Table) -> str:
    """The texts as one string, spelt as words are."""
    return fold_text("\n".join(bodies["text"].to_pylist()))
