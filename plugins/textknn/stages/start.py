"""Open a run: fix the texts, labels, split and settings that all its stages will use."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.encoder.locating import pin
from textknn.errors import Skip
from textknn.health.held_files import held_files
from textknn.knn.label_sets import classes_in
from textknn.languages import sentence
from textknn.readers.limits import check_classes
from textknn.settings.corpus import WORD_FILES, CorpusSettings, check_overrides, load_corpus
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.site import SiteSettings
from textknn.settings.training import TrainSettings
from textknn.stages import backlog, report, roles
from textknn.store import champions, evaluation, lake, naming, opening, retention, runs, words
from textknn.store.corpora import Corpus, lock, register
from textknn.store.database import Database, connect
from textknn.store.waiting import Wanted

HELD_FILES_NAMED = 3


def run(
    corpus: str,
    key: str,
    moment: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    backfill: str | None = None,
    requested: str | None = None,
) -> int:
    """The run's id. `key` names the DAG run, and `backfill` the backfill that it is part of.

    `moment` is its logical date, and `requested` the time at which someone asked for it.
    """
    settings, options = check_overrides(corpus, overrides or {})
    trial = not options.promote
    # A champion of a future day would turn every challenger away until then.
    day = min(settings.day(moment), settings.day())
    request = opening.Request(
        forced=options.force,
        overrides=_differences(settings, load_corpus(corpus)),
        requested_at=settings.moment(requested) if requested else None,
    )
    stored = _tidied(corpus)
    with connect() as db:
        lock(db, stored, "records")
        kind = naming.label_kind(db, stored)
        census = opening.census(db, stored, day)
        last_hash = backlog.last_hash_read(db, stored, day, census, settings)
        visible = opening.visible_texts(db, stored, day, kind, last_hash)
        plan = runs.Plan(kind, roles.learns_from_unlabelled(visible, settings))
        decisions = words.decisions(db, stored)
        fingerprint = _fingerprint(visible, settings, decisions, plan, trial)
        inputs = opening.Inputs(key, day, fingerprint, trial, backfill)
        if earlier_try := opening.same_run(db, stored, inputs):
            return earlier_try
        members = roles.members(db, stored, visible, settings)
        skip_reason = _too_few(members, settings)
        if skip_reason:
            skip_reason = _as_a_wait(skip_reason, members, settings)
            skip_reason = _with_held_files(db, stored, skip_reason)
        elif not trial and not options.force:
            skip_reason = _unchanged(db, stored, inputs)
        retention.discard(db, opening.abandon_earlier_tries(db, stored, key))
        run_id = opening.add_run(
            db,
            stored,
            inputs,
            roles.sizes(members, visible, census),
            settings=settings,
            word_decisions=decisions,
            request=request,
            skip_reason=skip_reason,
        )
        if not skip_reason:
            path = runs.new_path(run_id, "start")
            lake.write_table(stored.location(path), members)
            runs.add_stage(db, run_id, "start", path, asdict(plan))
    if skip_reason:
        raise Skip(skip_reason)
    return run_id


def _differences(settings: CorpusSettings, own: CorpusSettings) -> dict[str, Any]:
    """The values of a run's settings that are not the corpus's own."""
    usual = own.model_dump(mode="json")
    values = settings.model_dump(mode="json")
    return {name: value for name, value in values.items() if value != usual[name]}


def _tidied(name: str) -> Corpus:
    """The stored corpus, after the upkeep that is due even on a night when the run is skipped."""
    site = SiteSettings.load()
    longest_try = timedelta(hours=site.task_hours, seconds=site.retry_seconds)
    with connect() as db:
        corpus = register(db, name)
        # A run that died without a word would otherwise hold compaction up.
        runs.fail_silent_runs(db, corpus, (1 + site.retries) * longest_try)
        outdated = evaluation.outdated_reports(db, corpus)
    for run_id in outdated:
        report.run(run_id)
    return corpus


def _unchanged(db: Database, corpus: Corpus, inputs: opening.Inputs) -> str | None:
    """The reason to skip a run that would only repeat an earlier one, or None."""
    earlier = opening.unchanged_since(db, corpus, inputs)
    if earlier is None:
        return None
    champion = champions.champion(db, corpus)
    if champion and champions.damage(champion):
        return None
    if champion:
        return sentence("nothing has changed since run %(run)s", run=earlier.id)
    return sentence(
        "nothing has changed since run %(run)s, and %(reason)s",
        run=earlier.id,
        reason=earlier.reason,
    )


def _with_held_files(db: Database, corpus: Corpus, reason: str) -> str:
    """The reason for too few texts, and that the others may be in files that are held."""
    held = held_files(db, corpus)
    for each in held[:HELD_FILES_NAMED]:
        reason = sentence(
            "%(reason)s. %(file)s is held: %(own_reason)s. To accept it, run `%(command)s`",
            reason=reason,
            file=each.file,
            own_reason=each.reason.rstrip("."),
            command=each.command,
        )
    if len(held) <= HELD_FILES_NAMED:
        return reason
    return sentence(
        "%(reason)s. `textknn status` lists all %(files)s held files",
        reason=reason,
        files=f"{len(held):,}",
    )


def _fingerprint(
    visible: pa.Table,
    settings: CorpusSettings,
    decisions: dict[str, Any],
    plan: runs.Plan,
    trial: bool,
) -> str:
    """A digest of all that a run's models depend on. The labels have today's names.

    A trial never learns its held-out texts, so it is no reason to skip a run that does.
    """
    names = {*TrainSettings.model_fields, *DiscoverySettings.model_fields}
    names |= {"discover", "accepted_words_only", "drop_lines", "target_precision"}
    inputs = [settings.model_dump(mode="json", include=names), decisions, asdict(plan), trial]
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode())
    for file in filter(None, (getattr(settings, name) for name in WORD_FILES)):
        if Path(file).is_file():
            digest.update(Path(file).read_bytes())
    if settings.encoder:
        # This also stops a run whose encoder is missing before any work is done.
        _, revision = pin(settings.encoder)
        digest.update(revision.encode())
    if not (settings.discover or plan.self_training):
        visible = visible.filter(pc.is_valid(visible["label"]))
    labels = visible["label"].fill_null("").combine_chunks().dictionary_encode()
    digest.update(json.dumps(labels.dictionary.to_pylist()).encode())
    marks = [visible[name].cast(pa.int8()) for name in ("corrected", "conflicting", "first_label")]
    for column in (visible["text_hash"], labels.indices, *marks):
        digest.update(np.asarray(column).tobytes())
    return digest.hexdigest()


def _as_a_wait(too_few: str, members: pa.Table, settings: CorpusSettings) -> str:
    """The reason for too few labels, with how many more are needed if any text is left to label."""
    labels = members["label"]
    if not labels.null_count:
        return too_few
    more = Wanted.of(Counter(labels.drop_null().to_pylist()), settings.min_documents).more
    # There may be enough, but so alike that none can be held out.
    if more <= 1:
        return sentence("waiting for 1 more label: %(reason)s", reason=too_few)
    return sentence(
        "waiting for %(more)s more labels: %(reason)s", more=f"{more:,}", reason=too_few
    )


def _too_few(members: pa.Table, settings: CorpusSettings) -> str | None:
    """The reason why these texts are not enough to train on, or None."""
    labelled = members.filter(pc.is_valid(members["label"]))
    training = labelled.filter(pc.field("role") == "training")
    if labelled.num_rows < settings.min_documents:
        return sentence(
            "too few labelled texts: %(texts)s, where min_documents is %(least)s",
            texts=labelled.num_rows,
            least=settings.min_documents,
        )
    classes = classes_in(training["label"].unique().to_pylist())
    if len(classes) == 1:
        return sentence("there is only one class to learn, %(name)s", name=classes[0])
    if training.num_rows in (0, labelled.num_rows):
        return sentence(
            "too few labelled texts to hold a fifth out: %(texts)s", texts=labelled.num_rows
        )
    # Once for the scored model, and once for the live one.
    check_classes(len(classes), training.num_rows)
    check_classes(len(classes_in(labelled["label"].unique().to_pylist())), labelled.num_rows)
    return None
