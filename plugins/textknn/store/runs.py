"""A retraining run: its settings, its snapshot of the records, and what its stages have made."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.labels import LabelKind
from textknn.languages import _, sentence
from textknn.settings.corpus import CorpusSettings
from textknn.store import lake
from textknn.store.corpora import Corpus, find
from textknn.store.database import Database

# `near_held_out` is an unlabelled near-duplicate of a held-out text. A `conflicting` text has
# labels that disagree, and nothing learns from it.
Role = Literal["training", "held_out", "unlabelled", "near_held_out", "conflicting"]
# The names of a run's model folders. The live model answers, and has learnt from every label. The
# scored model has not seen the held-out texts, and gives the metrics.
LIVE, SCORED = "build", "scored"
MEMBERS = pa.schema(
    [("text_hash", pa.int64()), ("id", pa.string()), ("label", pa.string()), ("role", pa.string())]
)
# A run can select a million features, which would be most of the database.
STORED_FEATURES = 5000


@dataclass(frozen=True)
class Plan:
    """What `start` settles for the later stages, and stores as its result."""

    kind: LabelKind
    # Whether the models are given the unlabelled texts.
    self_training: bool

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Plan":
        """A run of the first release stored nothing here."""
        return cls(LabelKind(**stored.get("kind", {})), stored.get("self_training", False))


@dataclass(frozen=True)
class Run:
    id: int
    corpus: Corpus
    day: date
    backfill: str | None
    status: str
    reason: str | None
    trial: bool
    forced: bool
    pruned: bool
    settings: CorpusSettings
    word_decisions: dict[str, list[Any]]
    paths: dict[str, str | None]
    results: dict[str, dict[str, Any]]

    @property
    def is_stopped(self) -> bool:
        """Whether it ended unfinished, and cannot be resumed."""
        return self.status == "skipped" or (self.pruned and self.status == "failed")

    def location(self, stage: str) -> str:
        """The lake folder that a stage made."""
        if not (path := self.paths.get(stage)):
            cause = "has been pruned" if self.pruned else f"has not completed its `{stage}` stage"
            raise InputError(f"Run {self.id} {cause}.")
        return self.corpus.location(path)

    def members(self, *roles: Role) -> pa.Table:
        """The hash, id and label of this run's texts in some roles, sorted by hash."""
        chosen = pc.is_in(self._members["role"], pa.array(roles))
        return self._members.filter(chosen).drop_columns("role")

    def count_trained(self, hashes: list[int]) -> int:
        """How many of these texts have the role `training`, and so a row in the matrix."""
        return int(np.isin(hashes, self.members("training")["text_hash"].to_numpy()).sum())

    @property
    def kind(self) -> LabelKind:
        """What the corpus's labels were like when it started."""
        return self._plan.kind

    @property
    def models(self) -> tuple[str, ...]:
        """The names of its model folders. A trial, like a run of the first release, has one."""
        return (LIVE, SCORED) if SCORED in self.paths else (LIVE,)

    @property
    def scored_model(self) -> str:
        """The name of the folder with the model that never saw the held-out texts."""
        return SCORED if SCORED in self.paths else LIVE

    def roles(self, held_out: bool) -> tuple[Role, ...]:
        """The roles that a model learns from: with the held-out texts, or blind to them."""
        roles: tuple[Role, ...] = ("training", "held_out") if held_out else ("training",)
        if self._plan.self_training:
            roles += ("unlabelled", "near_held_out") if held_out else ("unlabelled",)
        return roles

    def learnt(self, model: str = LIVE) -> pa.Table:
        """The members that one of its `models` was given to learn from, labelled or not."""
        return self.members(*self.roles(held_out=model != self.scored_model))

    @property
    def _plan(self) -> Plan:
        return Plan.of(self.results.get("start", {}))

    @cached_property
    def _members(self) -> pa.Table:
        return lake.read_table(self.location("start"), MEMBERS)


def describe_applied(trial: bool, forced: bool, overrides: Mapping[str, Any] | None) -> str:
    """What applied to a run, in words: promote, force, and each setting that was not the usual."""
    parts = [
        _("promote off") if trial else _("promote on"),
        _("force on") if forced else _("force off"),
    ]
    for name, value in sorted((overrides or {}).items()):
        parts.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
    return ", ".join(parts)


def load_run(db: Database, run_id: int) -> Run:
    rows = db.rows("run", run=run_id)
    if not rows:
        raise InputError(f"There is no run {run_id}.")
    (row,) = rows
    row["corpus"] = find(db, row["corpus"])
    row["settings"] = CorpusSettings.parse(row["settings"])
    return Run(**row)


def resume(db: Database, run_id: int) -> bool:
    """Mark a run as running, and lock its row. False if it has ended for good."""
    return bool(db.execute("resume_run", run=run_id))


def add_stage(
    db: Database, run_id: int, stage: str, path: str | None, result: dict[str, Any]
) -> bool:
    """Record a stage as done. False if another attempt did so first."""
    return bool(db.execute("add_stage", run=run_id, stage=stage, path=path, result=result))


def new_path(run_id: int, stage: str) -> str:
    """A name for a stage's lake folder that no other attempt has."""
    return lake.new_name(f"runs/{run_id}/{stage}")


def move_stage(db: Database, run: Run, stage: str) -> str:
    """Give a stage a new lake folder, for the caller to fill. The old one awaits a sweep."""
    path = new_path(run.id, stage)
    db.execute("move_stage", run=run.id, stage=stage, path=path)
    return run.corpus.location(path)


def store_features(db: Database, run_id: int, features: pa.Table) -> None:
    """Record how many features there are, and the best of them. The lake has them all."""
    db.copy("features", features.slice(0, STORED_FEATURES), run_id=run_id)
    db.execute("set_features", run=run_id, features=features.num_rows)


def store_model(
    db: Database,
    run_id: int,
    tuned: Mapping[str, Any],
    top_features: Mapping[str, Any],
    suspects: pa.Table,
) -> None:
    """Record what the report and the review queue show of a model."""
    db.copy("suspects", suspects, run_id=run_id)
    db.execute("set_model", run=run_id, tuned=dict(tuned), top_features=dict(top_features))


def finish(db: Database, run_id: int, reason: str, decision: dict[str, Any]) -> None:
    """End a run with the gate's reason. `decision` becomes the result of its `promote` stage."""
    db.execute("finish_run", run=run_id, reason=reason, result=decision)


def fail_silent_runs(db: Database, corpus: Corpus, silence: timedelta) -> None:
    """Mark as failed the runs that have completed no stage for so long. A stage resumes one."""
    hours = round(silence / timedelta(hours=1))
    reason = sentence("it completed no stage in %(hours)s hours", hours=hours)
    db.execute("fail_silent_runs", corpus=corpus.id, silence=silence, reason=reason)


def fail(db: Database, corpus: Corpus, key: str, reason: str, settings: CorpusSettings) -> None:
    """Record a DAG run as failed, even if its run has not begun or has already ended."""
    db.execute(
        "fail_run",
        corpus=corpus.id,
        key=key,
        reason=reason,
        day=settings.day(),
        method=settings.method,
        settings=settings.model_dump(mode="json", exclude_unset=True),
    )
