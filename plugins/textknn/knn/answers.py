"""What a model says about a text, as Arrow columns."""

import numpy as np
import pyarrow as pa

from textknn.labels import SINGLE, LabelKind, label_of
from textknn.languages import sentence
from textknn.settings.training import AnswerSettings

NO_EVIDENCE = sentence("no known words")
NO_NEIGHBOUR = sentence("no training text shares a word with it")
UNSURE = sentence("below the least confidence")

ANSWERS = pa.schema(
    {
        "label": pa.string(),
        "confidence": pa.float64(),
        "reason": pa.string(),
        "unknown_share": pa.float64(),
    }
)
SETS = pa.schema({"labels": pa.list_(pa.string()), "confidences": pa.list_(pa.float64())})
CLASS = pa.struct({"label": pa.string(), "confidence": pa.float64()})
NEIGHBOUR = pa.struct(
    {
        "id": pa.string(),
        "text_hash": pa.int64(),
        "label": pa.string(),
        "similarity": pa.float64(),
        "words": pa.list_(pa.string()),
    }
)
EXPLANATIONS = pa.schema({"classes": pa.list_(CLASS), "neighbours": pa.list_(NEIGHBOUR)})


def answer_schema(settings: AnswerSettings, kind: LabelKind = SINGLE) -> pa.Schema:
    """The columns of an answer under these settings, from a model with this kind of labels."""
    schema = pa.unify_schemas([ANSWERS, SETS]) if kind.several else ANSWERS
    return pa.unify_schemas([schema, EXPLANATIONS]) if settings.explain else schema


def whole_labels(answers: pa.Table) -> pa.Array:
    """Each answer spelled as one label, as a true label is."""
    if "labels" not in answers.column_names:
        return answers["label"].combine_chunks()
    return pa.array([label_of(names or ()) for names in answers["labels"].to_pylist()], pa.string())


def reasons(has_evidence: np.ndarray, answered: np.ndarray, labelled: np.ndarray) -> pa.Array:
    """Why each text has no label, or null if it has one."""
    messages = [NO_EVIDENCE, NO_NEIGHBOUR, UNSURE]
    choices = np.full(len(labelled), messages.index(NO_EVIDENCE))
    choices[has_evidence] = messages.index(NO_NEIGHBOUR)
    choices[answered] = messages.index(UNSURE)
    return pa.array(messages).take(pa.array(choices, mask=labelled))
