"""Build the model from the matrix and the features."""

from dataclasses import replace

from textknn.knn.saved import save_model
from textknn.pipeline.building import build_model
from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import FEATURES
from textknn.settings.training import TrainSettings
from textknn.stages.attempt import Attempt, stage
from textknn.stages.matrix import analyzer_of
from textknn.store import files, lake, runs
from textknn.store.database import connect

# How many are stored: of each class's strongest features, and of the most doubtful labels.
TOP_FEATURES = 20
SUSPECTS = 500


@stage("build")
def run(attempt: Attempt) -> None:
    """Save the model, with what the report and the review queue show of it."""
    job = attempt.run
    with connect() as db:
        recipe = files.recipe(db, job.corpus)
    with attempt.engine() as engine:
        model = build_model(
            attempt.texts(engine, "training", labels=True),
            engine.read([job.location("matrix")], MATRIX),
            lake.read_table(job.location("select"), FEATURES),
            analyzer_of(job),
            job.settings.part(TrainSettings),
            job.settings.drop_lines,
        )
        save_model(replace(model, recipe=recipe), attempt.folder())
        suspects = model.suspects(SUSPECTS)
        top_features = model.top_features(TOP_FEATURES)
    with attempt.commit(classes=len(model.classes)) as db:
        runs.store_model(db, job.id, model.tuned, top_features, suspects)
