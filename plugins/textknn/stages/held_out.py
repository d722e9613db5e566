"""Classify the texts that the model has never seen."""

from textknn.knn.saved import load_model
from textknn.pipeline.classification import classify_texts
from textknn.settings.training import AnswerSettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import evaluation


@stage("held_out")
def run(attempt: Attempt) -> None:
    """Store every prediction beside its true label. Here the model never abstains by choice."""
    model = load_model(attempt.run.location("build"))
    with attempt.engine() as engine:
        answers = classify_texts(attempt.texts(engine, "held_out"), model, AnswerSettings())
        table = answers.select("text_hash", "label", "confidence").collect()
    table = table.rename_columns({"label": "predicted"})
    table = attempt.run.members("held_out").join(table, "text_hash", join_type="inner")
    with attempt.commit(documents=table.num_rows) as db:
        evaluation.store_answers(db, attempt.run.id, table)
