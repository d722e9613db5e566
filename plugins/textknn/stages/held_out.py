"""Classify the texts that the scored model has never seen."""

import json

import pyarrow as pa

from textknn import stored_vectors
from textknn.knn.answers import whole_labels
from textknn.knn.model import Model
from textknn.knn.saved import load_model
from textknn.labels import SINGLE
from textknn.pipeline.classification import classify_texts
from textknn.settings.training import AnswerSettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import evaluation

CANDIDATES = pa.schema({"text_hash": pa.int64(), "candidates": pa.string()})


@stage("held_out")
def run(attempt: Attempt) -> None:
    """Store every prediction beside its true label. Here the model never abstains by choice."""
    job = attempt.run
    model = load_model(job.location(job.scored_model))
    with attempt.engine() as engine:
        texts = attempt.texts(engine, "held_out")
        texts = stored_vectors.for_answering(engine, job.corpus, texts, model)
        table = _predictions(classify_texts(texts, model, AnswerSettings()).collect(), model)
        if model.kind != SINGLE:
            candidates = texts.map(_candidates, CANDIDATES, model).collect()
            table = table.join(candidates, "text_hash", join_type="inner")
    table = job.members("held_out").join(table, "text_hash", join_type="inner")
    with attempt.commit(documents=table.num_rows) as db:
        evaluation.store_answers(db, job.id, table)


def _predictions(answers: pa.Table, model: Model) -> pa.Table:
    """Each answer as one label. Of a set, also the `best` class, which the confidence is of."""
    table = answers.select(["text_hash", "confidence"])
    table = table.append_column("predicted", whole_labels(answers))
    return table.append_column("best", answers["label"]) if model.kind.several else table


def _candidates(batch: pa.Table, model: Model) -> pa.Table:
    """As JSON, the classes that each text is given at one least confidence or another."""
    found = [json.dumps(each, ensure_ascii=False) for each in model.candidates(batch["text"])]
    return pa.table([batch["text_hash"], found], schema=CANDIDATES)
