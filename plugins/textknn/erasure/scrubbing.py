"""Rewriting a stored version without some texts, and without the terms that only they had.

A name is one term, so a vocabulary can give away what a text said.
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.parquet import write_batches
from textknn.erasure.words import dropped_candidates
from textknn.knn.saved import load_model, save_model
from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import FEATURES
from textknn.store import erasures, lake, texts
from textknn.store.database import Database
from textknn.store.runs import Run, move_stage


def scrub(
    db: Database, run: Run, erased: pa.Table, words: list[str], in_dictionary: bool
) -> set[str]:
    """Take out texts and words, and give the terms that went. The old folders await a sweep.

    `erased` has the texts' hashes and bodies. `in_dictionary` says whether any of the words is in
    this version's dictionary.
    """
    _rewrite(db, run, "discover", dropped_candidates(run), "word", words)

    training = run.members("training")["text_hash"].to_numpy()
    trained = erased.filter(texts.among(erased, training))
    hashes = trained["text_hash"].to_pylist()
    terms = _scrub_matrix(db, run, hashes) if hashes else []
    if terms:
        features = lake.read_table(run.location("select"), FEATURES)
        _rewrite(db, run, "select", features, "term", terms)
        erasures.erase_terms(db, run, terms)
    if hashes or in_dictionary:
        model = load_model(run.location("build")).without(hashes, terms, words, texts=trained)
        save_model(model, move_stage(db, run, "build"))
    return set(terms)


def _scrub_matrix(db: Database, run: Run, hashes: list[int]) -> list[str]:
    """Write the matrix without some texts' rows, and give the terms that no remaining row has."""
    old = run.location("matrix")
    rows = erasures.matrix_rows(db, run)
    lake.check_rows(old, rows)
    own = [batch.filter(texts.among(batch, hashes)) for batch in lake.batches(old, MATRIX)]
    terms = pc.list_flatten(pa.concat_tables(own)["terms"]).unique()

    def remaining() -> Iterator[pa.Table]:
        nonlocal terms
        for batch in lake.batches(old, MATRIX):
            rest = batch.filter(pc.invert(texts.among(batch, hashes)))
            terms = terms.filter(pc.invert(pc.is_in(terms, pc.list_flatten(rest["terms"]))))
            yield rest

    new = move_stage(db, run, "matrix")
    write_batches(remaining(), MATRIX, new)
    lake.check_rows(new, rows - len(hashes))
    return terms.to_pylist()


def _rewrite(
    db: Database, run: Run, stage: str, table: pa.Table, column: str, gone: list[str]
) -> None:
    """Store a stage's table anew, if any of its rows has a value in `gone`."""
    kept = table.filter(pc.invert(pc.is_in(table[column], pa.array(gone, pa.string()))))
    if kept.num_rows < table.num_rows:
        lake.write_table(move_stage(db, run, stage), kept)
