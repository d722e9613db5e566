"""Reading all that Postgres names in the lake, to find what is missing or damaged."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from textknn.knn.saved import load_model
from textknn.pipeline.discovery import DROPPED
from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import FEATURES
from textknn.store import (
    corpora,
    erasures,
    lake,
    ownership,
    retention,
    runs,
    text_folders,
    vector_files,
)
from textknn.store.corpora import Corpus
from textknn.store.database import Database, connect
from textknn.store.lake import LakeDamage
from textknn.store.ownership import NotOwner
from textknn.store.runs import MEMBERS, Run
from textknn.store.text_folders import STORED, TextFolder

# The stages that store a table, each with its schema. The others store a model.
TABLES = {"start": MEMBERS, "discover": DROPPED, "matrix": MATRIX, "select": FEATURES}


@dataclass(frozen=True)
class Problem:
    kind: Literal["owner", "texts", "version", "vectors"]
    location: str
    # What is wrong, worded to follow the location.
    problem: str
    version: int | None = None


@dataclass(frozen=True)
class Findings:
    corpus: str
    # How many of each Postgres names.
    texts: int
    versions: int
    # The texts that an earlier repair could not restore. The corpus works without them.
    lost_texts: int
    problems: list[Problem]


def check(name: str) -> Findings:
    """Compare one corpus's folder with Postgres. It changes nothing."""
    with connect() as db:
        corpus = corpora.find(db, name)
        # Whatever replaces or deletes a folder holds this lock.
        corpora.lock(db, corpus, "records")
        problems = _owner_problems(db, corpus)
        problems += damaged_text_folders(db, corpus).values()
        problems += _misplaced_texts(db, corpus)
        problems += damaged_runs(db, corpus)
        problems += _damaged_vectors(db, corpus)
        return Findings(
            corpus=name,
            texts=sum(folder.texts for folder in text_folders.named(db, corpus)),
            versions=len(retention.stored_versions(db, corpus)),
            lost_texts=text_folders.lost_texts(db, corpus).num_rows,
            problems=problems,
        )


def _owner_problems(db: Database, corpus: Corpus) -> list[Problem]:
    try:
        ownership.verify(db, corpus)
    except NotOwner as refusal:
        return [Problem("owner", refusal.location, refusal.problem)]
    return []


def _misplaced_texts(db: Database, corpus: Corpus) -> list[Problem]:
    """A problem if a text that counts as lost is in a folder that Postgres does not name."""
    try:
        text_folders.check_no_lost_text_is_at_hand(db, corpus)
    except LakeDamage as damage:
        return [Problem("texts", damage.location, damage.problem)]
    return []


def _damaged_vectors(db: Database, corpus: Corpus) -> list[Problem]:
    corpora.lock(db, corpus, "vectors")
    return [Problem("vectors", file.location, file.problem) for file in vector_files.damage(corpus)]


def damaged_text_folders(db: Database, corpus: Corpus) -> dict[TextFolder, Problem]:
    """The folders that do not hold exactly the texts that Postgres says, intact."""
    damaged = {}
    expected = text_folders.hashes_by_path(db, corpus)
    for folder in text_folders.named(db, corpus):
        try:
            _read_texts(corpus, folder, expected[folder.path])
        except LakeDamage as damage:
            damaged[folder] = Problem("texts", damage.location, damage.problem)
    return damaged


def _read_texts(corpus: Corpus, folder: TextFolder, expected: np.ndarray) -> None:
    """Raise LakeDamage unless the folder has each of its texts, intact."""
    intact = text_folders.intact(text_folders.read(corpus, folder, STORED))
    if missing := len(np.setdiff1d(expected, intact["text_hash"].to_numpy())):
        raise LakeDamage(
            corpus.location(folder.path), f"lacks {missing:,} of its {folder.texts:,} texts"
        )


def damaged_runs(db: Database, corpus: Corpus) -> list[Problem]:
    """What is wrong with the folders of the stored versions, and of runs that are under way."""
    problems: list[Problem] = []
    for run_id in retention.runs_with_folders(db, corpus):
        run = runs.load_run(db, run_id)
        for stage in (stage for stage, path in run.paths.items() if path):
            try:
                _read_stage(db, run, stage)
            except LakeDamage as damage:
                problems.append(Problem("version", damage.location, damage.problem, run_id))
    # The matrix is compared with the run's list of texts, so a damaged list is met twice.
    return list(dict.fromkeys(problems))


def _read_stage(db: Database, run: Run, stage: str) -> None:
    """Raise LakeDamage unless all that the stage stored can be read."""
    location = run.location(stage)
    if stage in run.models:
        with lake.reading():
            load_model(location)
        return
    rows = sum(batch.num_rows for batch in lake.batches(location, TABLES[stage]))
    if stage == "matrix":
        lake.check_rows(location, erasures.matrix_rows(db, run), rows)
