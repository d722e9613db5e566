"""A run's labels and its scored model's answers, under today's class names."""

import pyarrow as pa
import pyarrow.compute as pc

from textknn import stored_vectors
from textknn.engine import open_engine
from textknn.knn.answers import whole_labels
from textknn.knn.saved import load_model
from textknn.pipeline.classification import classify_texts
from textknn.settings.site import EngineName
from textknn.settings.training import AnswerSettings
from textknn.store import evaluation, naming, picking
from textknn.store.database import Database
from textknn.store.runs import Run

ANSWERS = pa.schema({"text_hash": pa.int64(), "answer": pa.string()})


def under_todays_names(db: Database, run: Run, table: pa.Table, column: str = "label") -> pa.Table:
    """A table with a run's labels in a column, renamed. One whose classes are retired is null."""
    stored = table[column].drop_null().unique().to_pylist()
    changed = naming.renamed(db, run.corpus, stored, run.id)
    today = pa.array([changed.get(label, label) for label in stored], pa.string())
    renamed = today.take(pc.index_in(table[column], pa.array(stored, pa.string())))
    return table.set_column(table.schema.get_field_index(column), column, renamed)


def answers_of(db: Database, run: Run, wanted: pa.Table, engine: EngineName) -> pa.Table:
    """What a run's scored model answers for the wanted texts, and perhaps others, in ANSWERS.

    Most were stored when the run was evaluated, so only the rest are classified. A change to its
    classes outdates them all: merged classes add their chances, and a retired one gives way.
    """
    stored = evaluation.answers(db, run.id).select(["text_hash", "predicted"])
    stored = stored.rename_columns(ANSWERS.names)
    if _has_changed_classes(db, run):
        stored = ANSWERS.empty_table()
    missing = without(wanted, stored).select(["text_hash"])
    if not missing.num_rows:
        return stored
    return pa.concat_tables([stored, _classified(db, run, missing, engine)])


def without(table: pa.Table, others: pa.Table) -> pa.Table:
    """The rows whose text is not among the others."""
    return table.join(others.select(["text_hash"]), "text_hash", join_type="left anti")


def _has_changed_classes(db: Database, run: Run) -> bool:
    labels = run.members("training")["label"].unique().to_pylist()
    return bool(naming.renamed(db, run.corpus, labels, run.id))


def _classified(db: Database, run: Run, wanted: pa.Table, engine: EngineName) -> pa.Table:
    model = load_model(run.location(run.scored_model))
    changed = naming.renamed(db, run.corpus, model.classes, run.id)
    if all(changed.get(name, name) is None for name in model.classes):
        return pa.table([wanted["text_hash"], pa.nulls(wanted.num_rows)], schema=ANSWERS)
    if changed:
        model = model.renamed(changed)
    with open_engine(engine) as opened:
        dataset = picking.dataset(db, run.corpus, opened, wanted)
        dataset = stored_vectors.for_answering(opened, run.corpus, dataset, model)
        answers = classify_texts(dataset, model, AnswerSettings()).collect()
    return pa.table([answers["text_hash"], whole_labels(answers)], schema=ANSWERS)
