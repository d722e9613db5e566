"""Open a run: fix the texts, labels, split and settings that all its stages will use."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import Skip
from textknn.readers.limits import check_classes
from textknn.settings.corpus import WORD_FILES, CorpusSettings, check_overrides
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.training import TrainSettings
from textknn.store import lake, retention, runs, texts, words
from textknn.store.corpora import Corpus, lock, register
from textknn.store.database import Database, connect
from textknn.text.near_duplicates import held_out


def run(
    corpus: str,
    key: str,
    moment: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    backfill: str | None = None,
) -> int:
    """The run's id. `key` names the DAG run, and `backfill` the backfill that it is part of."""
    settings, options = check_overrides(corpus, overrides or {})
    day = settings.day(moment)
    with connect() as db:
        stored = register(db, corpus)
    with connect() as db:
        lock(db, stored, "records")
        visible = runs.visible_texts(db, stored, day)
        decisions = words.decisions(db, stored)
        fingerprint = _fingerprint(visible, settings, decisions)
        inputs = runs.Inputs(key, day, fingerprint, trial=not options.promote)
        if earlier_try := runs.same_run(db, stored, inputs):
            return earlier_try
        members = _members(db, stored, visible)
        skip_reason = _too_few(members, settings)
        may_skip = options.promote and not options.force
        if not skip_reason and may_skip and (twin := runs.unchanged_since(db, stored, inputs)):
            skip_reason = f"nothing has changed since run {twin}"
        retention.discard(db, runs.abandon_earlier_tries(db, stored, key))
        run_id = runs.add_run(
            db,
            stored,
            inputs,
            _sizes(visible, members),
            settings=settings,
            word_decisions=decisions,
            backfill=backfill,
            forced=options.force,
            skip_reason=skip_reason,
        )
        if not skip_reason:
            path = runs.new_path(run_id, "start")
            lake.write_table(stored.location(path), members)
            runs.add_stage(db, run_id, "start", path, {})
    if skip_reason:
        raise Skip(skip_reason)
    return run_id


def _sizes(visible: pa.Table, members: pa.Table) -> runs.Sizes:
    roles = {row["values"]: row["counts"] for row in members["role"].value_counts().to_pylist()}
    conflicting = visible.filter(visible["conflicting"]).num_rows
    return runs.Sizes(
        training=roles.get("training", 0),
        held_out=roles.get("held_out", 0),
        unlabelled=roles.get("unlabelled", 0) - conflicting,
        conflicting=conflicting,
    )


def _fingerprint(visible: pa.Table, settings: CorpusSettings, decisions: dict[str, Any]) -> str:
    """A digest of all that a model depends on. Only discovery reads the unlabelled texts."""
    names = {*TrainSettings.model_fields, *DiscoverySettings.model_fields}
    names |= {"discover", "accepted_words_only", "drop_lines"}
    inputs = [settings.model_dump(mode="json", include=names), decisions]
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode())
    for file in filter(None, (getattr(settings, name) for name in WORD_FILES)):
        if Path(file).is_file():
            digest.update(Path(file).read_bytes())
    if not settings.discover:
        visible = visible.filter(pc.is_valid(visible["label"]))
    labels = visible["label"].fill_null("").combine_chunks().dictionary_encode()
    digest.update(json.dumps(labels.dictionary.to_pylist()).encode())
    for column in (visible["text_hash"], labels.indices, visible["corrected"].cast(pa.int8())):
        digest.update(np.asarray(column).tobytes())
    return digest.hexdigest()


def _members(db: Database, corpus: Corpus, visible: pa.Table) -> pa.Table:
    labelled = np.asarray(pc.is_valid(visible["label"]))
    hashes = visible["text_hash"].to_numpy()[labelled]
    signatures = texts.stored_signatures(db, corpus, hashes)
    role = np.zeros(visible.num_rows, np.int8)
    role[labelled] = 1 + held_out(hashes, signatures, np.asarray(visible["corrected"])[labelled])
    roles = pa.array(["unlabelled", "training", "held_out"]).take(role)
    return visible.append_column("role", roles).select(runs.MEMBERS.names)


def _too_few(members: pa.Table, settings: CorpusSettings) -> str | None:
    labelled = members.filter(pc.is_valid(members["label"]))
    training = labelled.filter(pc.field("role") == "training")
    if labelled.num_rows < settings.min_documents:
        return (
            f"too few labelled texts: {labelled.num_rows}, where min_documents is "
            f"{settings.min_documents}"
        )
    classes = training["label"].unique().to_pylist()
    if len(classes) == 1:
        return f"there is only one class to learn, {classes[0]}"
    if training.num_rows in (0, labelled.num_rows):
        return f"too few labelled texts to hold a fifth out: {labelled.num_rows}"
    check_classes(len(classes), training.num_rows)
    return None
