"""Build a run's two models: the one that is scored, and the live one, which has every label."""

from dataclasses import replace

from textknn import stored_vectors
from textknn.engine.base import Dataset, Engine
from textknn.knn.model import Model
from textknn.knn.saved import save_model
from textknn.pipeline.building import build_model
from textknn.pipeline.matrix import MATRIX
from textknn.pipeline.selection import FEATURES
from textknn.pipeline.training import train_model
from textknn.settings.training import TrainSettings
from textknn.stages.attempt import Attempt, stage
from textknn.stages.matrix import analyzer_of
from textknn.store import files, lake, runs, words
from textknn.store.database import connect

# How many are stored: of each class's strongest features, and of the most doubtful labels.
TOP_FEATURES = 20
SUSPECTS = 500


@stage("build")
def run(attempt: Attempt) -> None:
    """Save the models, with what the report and the review queue show of the live one.

    A trial is only scored, so its scored model stands in for a live one. Any other run needs
    both, since even one that the gate refuses can be made the champion later.
    """
    job = attempt.run
    with connect() as db:
        recipe = files.recipe(db, job.corpus)
    with attempt.engine() as engine:
        model = _scored_model(attempt, engine)
        if not job.trial:
            save_model(replace(model, recipe=recipe), attempt.folder(runs.SCORED))
            del model  # It must make room for the live one.
            model = _live_model(attempt, engine)
        save_model(replace(model, recipe=recipe), attempt.folder(runs.LIVE))
        suspects = model.suspects(SUSPECTS)
        top_features = model.top_features(TOP_FEATURES)
    with attempt.commit(classes=len(model.classes)) as db:
        runs.store_model(db, job.id, model.tuned, top_features, suspects)


def _scored_model(attempt: Attempt, engine: Engine) -> Model:
    """The model of the run's matrix and features, which have nothing of the held-out texts."""
    job = attempt.run
    return build_model(
        _texts(attempt, engine, held_out=False),
        engine.read([job.location("matrix")], MATRIX),
        lake.read_table(job.location("select"), FEATURES),
        analyzer_of(job),
        job.settings.part(TrainSettings),
        job.settings.drop_lines,
        kind=job.kind,
    )


def _live_model(attempt: Attempt, engine: Engine) -> Model:
    """The model that the same dictionary and settings give with the held-out texts too."""
    job = attempt.run
    with connect() as db:
        dictionary = words.dictionary(db, job.id)
    return train_model(
        _texts(attempt, engine, held_out=True),
        dictionary,
        job.settings.part(TrainSettings),
        job.settings.drop_lines,
        kind=job.kind,
    )


def _texts(attempt: Attempt, engine: Engine, held_out: bool) -> Dataset:
    """What a model learns from, with or without the held-out texts."""
    job = attempt.run
    roles = job.roles(held_out)
    texts = attempt.texts(engine, *roles, labels=True)
    return stored_vectors.for_training(engine, job, texts, job.members(*roles))
