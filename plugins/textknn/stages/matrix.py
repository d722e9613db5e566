"""Segment the training texts with the run's dictionary, and store the word-document matrix."""

from textknn.features.analyzer import Analyzer
from textknn.pipeline.matrix import build_matrix
from textknn.settings.training import TrainSettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import words
from textknn.store.database import connect
from textknn.store.runs import Run


def analyzer_of(run: Run) -> Analyzer:
    """What turns texts into terms in a run, with its settings and its dictionary."""
    with connect() as db:
        return Analyzer.of(run.settings.part(TrainSettings), words.dictionary(db, run.id))


@stage("matrix")
def run(attempt: Attempt) -> None:
    """Write one row of term counts for each training text."""
    with attempt.engine() as engine:
        matrix = build_matrix(
            attempt.texts(engine, "training", labels=True), analyzer_of(attempt.run)
        )
        matrix.write(attempt.folder())
    with attempt.commit(documents=attempt.run.members("training").num_rows):
        pass
