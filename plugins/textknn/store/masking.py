"""The setting `mask_texts`: replacing personal numbers in the texts that are already stored.

A text keeps the hash that it had as it came, so nothing that points to it has to change.
`text_writing` masks the texts that come later.
"""

import pyarrow as pa
import pyarrow.compute as pc

from textknn.languages import sentence
from textknn.store import corpora, naming, retention, sweeping, text_folders, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.text_folders import STORED
from textknn.text.personal import mask


def apply_setting(db: Database, corpus: Corpus, mask_texts: bool) -> None:
    """Bring the store in line with the setting. The caller holds the `records` lock.

    Turning it off only affects the texts that come later.
    """
    if mask_texts == db.value("texts_masked", corpus=corpus.id):
        return
    if mask_texts:
        # The gate and classification read the folders that are about to be replaced.
        corpora.lock(db, corpus, "gate", "answers")
        # Nobody may copy an unmasked text into a correction or an excerpt meanwhile.
        naming.lock(db, corpus)
        texts.lock_backlog(db, corpus)
        _mask_stored_texts(db, corpus)
    db.execute("set_texts_masked", corpus=corpus.id, masked=mask_texts)


def _mask_stored_texts(db: Database, corpus: Corpus) -> None:
    """Mask the lake's texts, and the copies in excerpts, corrections and words' contexts."""
    changed: list[int] = []
    for folder in text_folders.named(db, corpus):
        table = text_folders.read(corpus, folder, STORED)
        masked, differing = _masked(table)
        if differing.num_rows:
            texts.replace(db, corpus, [folder], masked)
            _replace_excerpts(db, corpus, differing)
            changed += differing["text_hash"].to_pylist()

    _, lost = _masked(text_folders.lost_texts(db, corpus))
    _replace_excerpts(db, corpus, lost)
    _, corrected = _masked(text_folders.texts_in_corrections(db, corpus))
    text_folders.replace_in_corrections(db, corpus, corrected)
    if changed:
        db.execute("drop_word_contexts", corpus=corpus.id, hashes=changed)
        retention.stop_unfinished_runs(
            db, corpus, sentence("the stored texts were masked during the run")
        )
        # An encoder reads a text masked, but perhaps by an earlier release that knew fewer forms.
        sweeping.sweep_vectors(db, corpus, unwanted=changed)
        db.after_commit(sweeping.sweep, corpus)


def _masked(table: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The table with its texts masked, and those of its rows that this changed."""
    masked = table.set_column(table.column_names.index("text"), "text", mask(table["text"]))
    return masked, masked.filter(pc.not_equal(masked["text"], table["text"]))


def _replace_excerpts(db: Database, corpus: Corpus, bodies: pa.Table) -> None:
    db.execute(
        "replace_excerpts",
        corpus=corpus.id,
        hashes=bodies["text_hash"].to_pylist(),
        excerpts=texts.excerpts_of(bodies["text"]).to_pylist(),
    )
