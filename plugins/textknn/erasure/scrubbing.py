"""Rewriting a stored version without some texts, and without the terms that only they had.

A name or a telephone number is one term, so a vocabulary can give away what a text said.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.parquet import read_batches, write_batches
from textknn.features.terms import Terms
from textknn.knn.model import Model
from textknn.knn.saved import load_model, save_model
from textknn.pipeline.discovery import DROPPED
from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import FEATURES
from textknn.store import erasures, lake, texts
from textknn.store.database import Database
from textknn.store.runs import Run, move_stage
from textknn.text.folding import fold_text


def scrub(db: Database, run: Run, erased: pa.Table) -> None:
    """`erased` has the texts' hashes and bodies. The folders that are replaced await a sweep."""
    members = run.members("training", "unlabelled")["text_hash"]
    seen = erased.filter(pc.is_in(erased["text_hash"], members.combine_chunks()))
    if not seen.num_rows:
        return
    hashes = seen["text_hash"].to_pylist()
    words = _scrub_words(db, run, fold_text("\n".join(seen["text"].to_pylist())))
    trained = run.count_trained(hashes)
    terms = _scrub_matrix(db, run, hashes) if trained else []
    if terms:
        _rewrite(db, run, "select", FEATURES, "term", terms)
        for shown in erasures.erase_terms(db, run, terms):
            lake.delete(run.corpus.report_location(shown))
    if trained or words:
        model = _without(load_model(run.location("build")), hashes, terms, words)
        save_model(model, move_stage(db, run, "build"))


def _scrub_words(db: Database, run: Run, text: str) -> list[str]:
    def only_here(counts: Mapping[str, int]) -> list[str]:
        return [word for word, count in counts.items() if 0 < (count or 0) <= text.count(word)]

    if not run.paths.get("discover"):
        return []
    dropped = lake.read_table(run.location("discover"), DROPPED)
    counts = dict(zip(dropped["word"].to_pylist(), dropped["count"].to_pylist(), strict=True))
    if candidates := only_here(counts):
        _rewrite(db, run, "discover", DROPPED, "word", candidates)
    words = only_here(erasures.discovered_counts(db, run))
    erasures.erase_words(db, run, words)
    return words


def _scrub_matrix(db: Database, run: Run, hashes: list[int]) -> list[str]:
    """The terms that no remaining row has."""
    folder = [run.location("matrix")]
    own = [batch.filter(texts.among(batch, hashes)) for batch in read_batches(folder, MATRIX)]
    terms = pc.list_flatten(pa.concat_tables(own)["terms"]).unique()

    def remaining() -> Iterator[pa.Table]:
        nonlocal terms
        for batch in read_batches(folder, MATRIX):
            rest = batch.filter(pc.invert(texts.among(batch, hashes)))
            terms = terms.filter(pc.invert(pc.is_in(terms, pc.list_flatten(rest["terms"]))))
            yield rest

    write_batches(remaining(), MATRIX, move_stage(db, run, "matrix"))
    return terms.to_pylist()


def _without(model: Model, hashes: list[int], terms: list[str], words: list[str]) -> Model:
    """Rows and columns keep their places, emptied, so that nothing has to be fitted again."""
    index = model.voter.index
    kept = ~np.isin(index.hashes, hashes)
    shards = [
        shard.renumbered(np.where(kept[span], np.arange(span.stop - span.start), -1))
        for shard, span in index.spans()
    ]
    gone = set(terms)
    # No term of a text starts with a space, so these spellings never match.
    spellings = [
        f" {number}" if term in gone else term
        for number, term in enumerate(model.vocabulary.terms.to_arrow().to_pylist())
    ]
    dictionary = {word: n for word, n in model.analyzer.words.items() if word not in words}
    return replace(
        model,
        analyzer=replace(model.analyzer, words=dictionary),
        vocabulary=replace(model.vocabulary, terms=Terms.from_arrow(pa.array(spellings))),
        voter=replace(model.voter, index=replace(index, shards=shards)),
    )


def _rewrite(
    db: Database, run: Run, stage: str, schema: pa.Schema, column: str, gone: list[str]
) -> None:
    table = lake.read_table(run.location(stage), schema)
    lake.write_table(move_stage(db, run, stage), table.filter(~pc.field(column).isin(gone)))
