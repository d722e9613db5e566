"""Corrections that were taken back after a model had learnt them."""

import numpy as np
import pyarrow as pa

from textknn.knn import overlay
from textknn.knn.model import Model
from textknn.readers.schemas import TEXTS
from textknn.store import naming, texts, vectors
from textknn.store.database import Database
from textknn.store.runs import Run


def unlearnt(db: Database, run: Run, model: Model) -> Model:
    """A run's live model without them. It must have today's class names already."""
    withdrawn = _withdrawn(db, run, model)
    if not withdrawn:
        return model
    bodies = texts.fetch_few(db, run.corpus, list(withdrawn)).sort_by("text_hash").to_pylist()
    table = pa.Table.from_pylist([withdrawn[row["text_hash"]] | row for row in bodies], TEXTS)
    return overlay.unlearnt(model, vectors.with_vectors(run.corpus, model.encoder, table))


def _withdrawn(db: Database, run: Run, model: Model) -> dict[int, dict[str, object]]:
    """By hash, each such text's id, and the label that the source gives it, if any."""
    rows = db.rows("uncorrected_texts", corpus=run.corpus.id, several=model.kind.several)
    today = {row["text_hash"]: row for row in rows}
    if not np.isin(list(today), model.text_hashes).any():
        return {}
    learnt = run.learnt()
    learnt = learnt.filter(texts.among(learnt, list(today))).drop_null().to_pydict()
    new_names = naming.renamed(db, run.corpus, learnt["label"], run.id)
    return {
        text: today[text]
        for text, label in zip(learnt["text_hash"], learnt["label"], strict=True)
        if new_names.get(label, label) != today[text]["label"]
    }
