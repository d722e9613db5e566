"""Restoring lost texts from wherever a copy is left, and retiring damaged versions."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.checking.damage import damaged_runs, damaged_text_folders
from textknn.errors import InputError
from textknn.ingestion.staging import read_again
from textknn.languages import sentence
from textknn.settings.corpus import load_corpus
from textknn.store import (
    champions,
    corpora,
    erasures,
    ownership,
    retention,
    sweeping,
    text_folders,
    text_writing,
    texts,
)
from textknn.store.corpora import Corpus
from textknn.store.database import Database, connect
from textknn.store.text_folders import BODIES
from textknn.store.text_writing import UNWRITTEN

log = logging.getLogger(__name__)

# Gives batches of texts, of which some may be wanted.
Place = Callable[[Database, Corpus], Iterator[pa.Table]]


@dataclass(frozen=True)
class Repairs:
    restored_texts: int
    # The texts of which no copy was found, and the live records that have them.
    lost_texts: int
    lost_records: list[str]
    # Texts that only the folder's previous owner knew. They are kept, with no record.
    adopted_texts: int
    retired_versions: list[int]
    # Their vectors are computed again when they are next needed.
    deleted_vector_files: int
    champion_before: int | None
    champion: int | None


def repair(name: str, by: str, take_over: bool = False) -> Repairs:
    """Make the lake and Postgres agree, in one transaction. Files are deleted only after it.

    Files of vectors are the exception, since a vector can be computed again.
    With `take_over`, this database becomes the folder's owner even if it is an outdated copy.
    """
    with connect() as db:
        corpus = corpora.find(db, name)
        corpora.lock(db, corpus, *corpora.LOCKS)
        if not take_over:
            ownership.verify(db, corpus)
        ownership.take_over(db, corpus)

        damaged = damaged_text_folders(db, corpus)
        text_folders.give_up(db, corpus, damaged)
        lost_before = _lost_hashes(db, corpus)
        adopted = _adopt_unknown_texts(db, corpus, lost_before) if take_over else 0
        _restore_texts(db, corpus)
        lost = _lost_hashes(db, corpus)
        if damaged:
            retention.stop_unfinished_runs(
                db, corpus, sentence("the lake was repaired during the run")
            )

        champion_before = champions.champion_id(db, corpus)
        retired = _retire_damaged_runs(db, corpus)
        champion = champions.replace_retired(db, corpus, by)
        deleted_vector_files = sweeping.delete_damaged_vectors(db, corpus)
        db.after_commit(sweeping.sweep, corpus)
        live = erasures.live_ids(db, corpus, lost.tolist())
    return Repairs(
        restored_texts=len(lost_before) - len(lost),
        lost_texts=len(lost),
        lost_records=sorted(record for records in live.values() for record in records),
        adopted_texts=adopted,
        retired_versions=retired,
        deleted_vector_files=deleted_vector_files,
        champion_before=champion_before,
        champion=champion,
    )


def _lost_hashes(db: Database, corpus: Corpus) -> np.ndarray:
    return text_folders.lost_texts(db, corpus)["text_hash"].to_numpy()


def _adopt_unknown_texts(db: Database, corpus: Corpus, lost: np.ndarray) -> int:
    """Store the texts that another database left in the lake, which may be nowhere else."""
    known = [text_folders.stored_hashes(db, corpus), lost, erasures.erased_hashes(db, corpus)]
    found = text_folders.readable_hashes(corpus, text_folders.unnamed(db, corpus))
    unknown = found[~np.isin(found, np.concatenate([np.array(each, np.int64) for each in known]))]
    return text_writing.store(db, corpus, _first_copies(db, corpus, unknown, _in_unnamed_folders))


def _restore_texts(db: Database, corpus: Corpus) -> None:
    """Store again each lost text of which a copy is found. The source is the last resort."""
    lost = _lost_hashes(db, corpus)
    copies = _first_copies(db, corpus, lost, _in_unnamed_folders, _in_postgres, _in_source)
    text_writing.store(db, corpus, copies)


def _first_copies(
    db: Database, corpus: Corpus, wanted: np.ndarray, *places: Place
) -> Iterator[pa.Table]:
    """One copy of each wanted text that any of the places has, in UNWRITTEN."""
    wanted, is_missing = np.sort(wanted), np.ones(len(wanted), bool)
    for place in places:
        for batch in place(db, corpus) if is_missing.any() else ():
            hashes, first = np.unique(batch["text_hash"].to_numpy(), return_index=True)
            at = texts.positions(hashes, wanted)
            is_new = (at >= 0) & is_missing[at]
            is_missing[at[is_new]] = False
            found = batch.select(BODIES.names).take(first[is_new])
            yield pa.table([*found.columns, np.zeros(found.num_rows, bool)], schema=UNWRITTEN)


def _in_unnamed_folders(db: Database, corpus: Corpus) -> Iterator[pa.Table]:
    """What can be read of the damaged folders, and of those that a backup has brought back."""
    for path in text_folders.unnamed(db, corpus):
        yield from map(text_folders.intact, text_folders.readable(corpus, path, BODIES))


def _in_postgres(db: Database, corpus: Corpus) -> Iterator[pa.Table]:
    """The texts of corrections, and the short texts, whose excerpts are whole."""
    for table in (text_folders.texts_in_corrections, text_folders.lost_texts):
        copies = table(db, corpus)
        may_be_cut = pc.equal(pc.utf8_length(copies["text"]), texts.EXCERPT_CHARACTERS)
        yield text_folders.intact(copies.filter(pc.invert(may_be_cut)))


def _in_source(db: Database, corpus: Corpus) -> Iterator[pa.Table]:
    """The texts of the source's files. An outage fails the repair, but a source may be gone."""
    try:
        yield from read_again(db, corpus, load_corpus(corpus.name))
    except (InputError, FileNotFoundError) as error:
        log.warning("The source of %s could not be read: %s", corpus.name, error)


def _retire_damaged_runs(db: Database, corpus: Corpus) -> list[int]:
    """Gives the stored versions that were retired. An unfinished run is only stopped."""
    damaged = {problem.version for problem in damaged_runs(db, corpus)}
    retired = [run for run in retention.stored_versions(db, corpus) if run in damaged]
    retention.retire(db, retired)
    if damaged:
        # The gate of a run under way may have compared it with a version that is now gone.
        retention.stop_unfinished_runs(db, corpus, sentence("the lake was repaired during the run"))
    return retired
