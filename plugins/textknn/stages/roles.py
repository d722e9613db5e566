"""The part that each text has in a run."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.knn.label_sets import classes_in
from textknn.pipeline.self_training import pays
from textknn.settings.corpus import CorpusSettings
from textknn.store import opening, runs, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.text.near_duplicates import groups, held_out


def members(db: Database, corpus: Corpus, visible: pa.Table, settings: CorpusSettings) -> pa.Table:
    """The visible texts in runs.MEMBERS, each with its role."""
    labelled = np.asarray(pc.is_valid(visible["label"]))
    hashes = visible["text_hash"].to_numpy()
    signatures = texts.stored_signatures(db, corpus, hashes[labelled])
    is_held_out = np.zeros(visible.num_rows, bool)
    corrected = np.asarray(visible["corrected"])
    is_held_out[labelled] = held_out(hashes[labelled], signatures, corrected[labelled])

    is_near_held_out = is_held_out
    if not labelled.all() and (settings.discover or learns_from_unlabelled(visible, settings)):
        # The split is made without the unlabelled texts, so that their arrival never moves it.
        group = groups(texts.stored_signatures(db, corpus, hashes))
        is_near_held_out = np.isin(group, group[is_held_out])

    # The first that holds decides.
    tests: dict[runs.Role, np.ndarray] = {
        "held_out": is_held_out,
        "training": labelled,
        "conflicting": np.asarray(visible["conflicting"]),
        "near_held_out": is_near_held_out,
        "unlabelled": ~labelled,
    }
    roles = pa.array(list(tests)).take(np.argmax(list(tests.values()), axis=0))
    return visible.append_column("role", roles).select(runs.MEMBERS.names)


def learns_from_unlabelled(table: pa.Table, settings: CorpusSettings) -> bool:
    """Whether a run of these texts has so few labels that its models get the unlabelled ones."""
    labels = table["label"].drop_null()
    classes = classes_in(labels.unique().to_pylist())
    return settings.self_training and pays(len(labels), len(classes))


def sizes(members: pa.Table) -> opening.Sizes:
    """How many texts have each role."""
    counts = {row["values"]: row["counts"] for row in members["role"].value_counts().to_pylist()}
    return opening.Sizes(
        training=counts.get("training", 0),
        held_out=counts.get("held_out", 0),
        unlabelled=counts.get("unlabelled", 0) + counts.get("near_held_out", 0),
        conflicting=counts.get("conflicting", 0),
    )
