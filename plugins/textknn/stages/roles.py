"""The part that each text has in a run."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.knn.label_sets import classes_in
from textknn.pipeline.self_training import pays
from textknn.settings.corpus import CorpusSettings
from textknn.store import opening, picking, runs
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.waiting import FEWEST_CLASSES, first_labels_score
from textknn.text.near_duplicates import groups, held_out


def members(db: Database, corpus: Corpus, visible: pa.Table, settings: CorpusSettings) -> pa.Table:
    """The visible texts in runs.MEMBERS, each with its role."""
    labelled = np.asarray(pc.is_valid(visible["label"]))
    hashes = visible["text_hash"].to_numpy()
    signatures = picking.signatures(db, corpus, hashes[labelled])
    is_held_out = np.zeros(visible.num_rows, bool)
    is_held_out[labelled] = _held_out(visible.filter(labelled), signatures)

    is_near_held_out = is_held_out
    if not labelled.all() and (settings.discover or learns_from_unlabelled(visible, settings)):
        # The split is made without the unlabelled texts, so that their arrival never moves it.
        group = groups(picking.signatures(db, corpus, hashes))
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


def _held_out(labelled: pa.Table, signatures: pa.Array) -> np.ndarray:
    """Whether each labelled text is held out. Of the corrected, only a first label may be."""
    hashes, corrected = labelled["text_hash"].to_numpy(), np.asarray(labelled["corrected"])
    is_first = np.asarray(labelled["first_label"])
    if not first_labels_score(is_first.sum(), labelled.num_rows):
        return held_out(hashes, signatures, corrected)

    pinned = corrected & ~is_first
    held = held_out(hashes, signatures, pinned)
    return _with_both_sides(held, labelled["label"], groups(signatures), pinned)


def _with_both_sides(
    held: np.ndarray, labels: pa.ChunkedArray, group: np.ndarray, pinned: np.ndarray
) -> np.ndarray:
    """Mend the fifth of a few labels, which may have no text, or leave only one class to learn."""
    first_of_each_label = pc.index_in(labels.unique(), labels).to_numpy()
    must_train = np.isin(group, group[pinned]) | np.isin(group, group[first_of_each_label])
    if len(classes_in(labels.filter(~held).unique().to_pylist())) < FEWEST_CLASSES:
        held = held & ~must_train
    if held.any() or must_train.all():
        return held
    return np.asarray(group == group[~must_train][0])


def learns_from_unlabelled(table: pa.Table, settings: CorpusSettings) -> bool:
    """Whether a run of these texts has so few labels that its models get the unlabelled ones."""
    labels = table["label"].drop_null()
    classes = classes_in(labels.unique().to_pylist())
    return settings.self_training and pays(len(labels), len(classes))


def sizes(members: pa.Table, visible: pa.Table, census: opening.Census) -> opening.Sizes:
    """How many texts have each role. The rest of a backlog counts as unlabelled."""
    unread = census.texts - members.num_rows
    counts = {row["values"]: row["counts"] for row in members["role"].value_counts().to_pylist()}
    return opening.Sizes(
        training=counts.get("training", 0),
        held_out=counts.get("held_out", 0),
        unlabelled=counts.get("unlabelled", 0) + counts.get("near_held_out", 0) + unread,
        conflicting=counts.get("conflicting", 0),
        first_labels=pc.sum(visible["first_label"], min_count=0).as_py(),
    )
