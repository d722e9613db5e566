"""Choose the features from the stored matrix."""

from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import select_features
from textknn.settings.training import TrainSettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import lake, runs


@stage("select")
def run(attempt: Attempt) -> None:
    """Store the features in the lake for the next stage, and the best in Postgres for people."""
    with attempt.engine() as engine:
        matrix = engine.read([attempt.run.location("matrix")], MATRIX)
        features = select_features(matrix, attempt.run.settings.part(TrainSettings))
    lake.write_table(attempt.folder(), features)
    with attempt.commit(features=features.num_rows) as db:
        runs.store_features(db, attempt.run.id, features)
