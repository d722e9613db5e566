"""Rewriting a stored version without some texts, and without the terms that only they had.

A name is one term, so a vocabulary can give away what a text said.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.parquet import write_batches
from textknn.erasure.words import dropped_candidates
from textknn.features.analyzer import Analyzer
from textknn.knn.saved import load_model, save_model
from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import FEATURES
from textknn.store import erasures, lake, text_folders, texts
from textknn.store.database import Database
from textknn.store.runs import LIVE, Run, move_stage
from textknn.store.text_folders import BODIES


def scrub(
    db: Database, run: Run, erased: pa.Table, words: list[str], in_dictionary: bool
) -> set[str]:
    """Take out texts and words, and give the terms that went. The old folders await a sweep.

    `erased` has the texts' hashes and bodies. `in_dictionary` says whether any of the words is in
    this version's dictionary.
    """
    _rewrite(db, run, "discover", dropped_candidates(run), "word", words)

    # The live model has learnt from every text that the scored one has.
    learnt = _among(erased, run.learnt())
    if not learnt.num_rows and not in_dictionary:
        return set()
    models = {name: load_model(run.location(name)) for name in run.models}
    terms = _vanishing_terms(db, run, models[LIVE].analyzer, learnt) if learnt.num_rows else []
    if trained := _among(erased, run.members("training"))["text_hash"].to_pylist():
        _scrub_matrix(db, run, trained)
    if terms:
        features = lake.read_table(run.location("select"), FEATURES)
        _rewrite(db, run, "select", features, "term", terms)
        erasures.erase_terms(db, run, terms)
    for name, model in models.items():
        own = _among(erased, run.learnt(name))
        model = model.without(own["text_hash"].to_pylist(), terms, words, texts=own)
        save_model(model, move_stage(db, run, name))
    return set(terms)


def _among(table: pa.Table, members: pa.Table) -> pa.Table:
    return table.filter(texts.among(table, members["text_hash"].to_numpy()))


def _vanishing_terms(db: Database, run: Run, analyzer: Analyzer, erased: pa.Table) -> list[str]:
    """The terms that the erased texts have, and no other text that the run has learnt from."""
    gone = erased["text_hash"].to_numpy()
    learnt = run.learnt()["text_hash"].to_numpy()
    lake.check_rows(run.location("matrix"), erasures.matrix_rows(db, run))
    training = run.members("training")["text_hash"].to_numpy()
    # The matrix has the terms of the training texts alone. Those of the others must be counted.
    uncounted = erased.filter(pc.invert(texts.among(erased, training)))
    own = [*_terms_in_matrix(run, gone), _counted_terms(analyzer, uncounted)]
    terms = pa.concat_arrays(own).unique()
    for others in chain(
        _terms_in_matrix(run, np.setdiff1d(training, gone)),
        _terms_in_lake(db, run, analyzer, np.setdiff1d(learnt, np.union1d(training, gone))),
    ):
        terms = terms.filter(pc.invert(pc.is_in(terms, others)))
        if not len(terms):
            break
    return terms.to_pylist()


def _terms_in_matrix(run: Run, hashes: np.ndarray) -> Iterator[pa.Array]:
    """The terms of some training texts, in batches."""
    for batch in lake.batches(run.location("matrix"), MATRIX):
        rows = batch.filter(texts.among(batch, hashes))
        yield pc.list_flatten(rows["terms"]).combine_chunks()


def _terms_in_lake(
    db: Database, run: Run, analyzer: Analyzer, hashes: np.ndarray
) -> Iterator[pa.Array]:
    """The terms of some stored texts, in batches."""
    for folder in text_folders.named(db, run.corpus) if len(hashes) else ():
        bodies = text_folders.read(run.corpus, folder, BODIES)
        yield _counted_terms(analyzer, bodies.filter(texts.among(bodies, hashes)))


def _counted_terms(analyzer: Analyzer, bodies: pa.Table) -> pa.Array:
    if not bodies.num_rows:
        return pa.array([], pa.string())
    return analyzer.count(bodies["text"]).terms.to_arrow().cast(pa.string())


def _scrub_matrix(db: Database, run: Run, hashes: list[int]) -> None:
    """Write the matrix without some texts' rows."""
    rows = erasures.matrix_rows(db, run)
    batches = lake.batches(run.location("matrix"), MATRIX)
    remaining = (batch.filter(pc.invert(texts.among(batch, hashes))) for batch in batches)
    new = move_stage(db, run, "matrix")
    write_batches(remaining, MATRIX, new)
    lake.check_rows(new, rows - len(hashes))


def _rewrite(
    db: Database, run: Run, stage: str, table: pa.Table, column: str, gone: list[str]
) -> None:
    """Store a stage's table anew, if any of its rows has a value in `gone`."""
    kept = table.filter(pc.invert(pc.is_in(table[column], pa.array(gone, pa.string()))))
    if kept.num_rows < table.num_rows:
        lake.write_table(move_stage(db, run, stage), kept)
