"""The line of champions: which model is live, and putting an earlier one back."""

import functools
from dataclasses import dataclass

import pyarrow as pa

from textknn.errors import InputError
from textknn.knn.model import Model
from textknn.knn.saved import load_model
from textknn.readers.schemas import TEXTS
from textknn.store import erasures, retention
from textknn.store.corpora import Corpus, lock
from textknn.store.database import Database
from textknn.store.runs import Run, load_run

CACHED_MODELS = 2
_stored_model = functools.lru_cache(CACHED_MODELS)(load_model)
_overlaid: dict[tuple[str, str], Model] = {}


@dataclass(frozen=True)
class Champion:
    run_id: int
    # Where a rollback goes.
    previous_run_id: int | None


@dataclass(frozen=True)
class Promotion:
    """One entry in the line of champions, which the table `reigns` holds."""

    id: int
    run_id: int


def champion_id(db: Database, corpus: Corpus) -> int | None:
    return db.value("champion", corpus=corpus.id)


def live_model(db: Database, corpus: Corpus) -> tuple[int, Model] | None:
    """The champion's version, and its model with the corrections and erasures made so far."""
    run_id = champion_id(db, corpus)
    if run_id is None:
        return None
    folder = load_run(db, run_id).location("build")
    key = (folder, db.value("overlay_version", corpus=corpus.id))
    model = _overlaid.get(key)
    if model is None:
        added = pa.Table.from_pylist(db.rows("corrected_texts", corpus=corpus.id), TEXTS)
        removed = erasures.erased_hashes(db, corpus)
        model = _stored_model(folder)
        if added.num_rows or removed:
            model = model.overlaid(added, removed)
        for old in list(_overlaid)[: 1 - CACHED_MODELS]:
            _overlaid.pop(old, None)
        _overlaid[key] = model
    return run_id, model


def roll_back(db: Database, corpus: Corpus, by: str, to: int | None = None) -> int:
    """Restore the previous champion, or any stored version, and hold it there until `resume`."""
    lock(db, corpus, "gate")
    champion = db.first(Champion, "champion", corpus=corpus.id)
    if champion is None:
        raise InputError(f"{corpus.name} has no champion yet.")
    target = champion.previous_run_id if to is None else to
    if target is None:
        raise InputError(f"{corpus.name} has no earlier champion.")
    if target == champion.run_id:
        raise InputError(f"Version {target} is the champion already.")
    if target not in retention.stored_versions(db, corpus):
        raise InputError(f"{corpus.name} has no stored version {target}.")
    as_champion = db.first(Champion, "last_time_as_champion", run=target)
    previous = as_champion.previous_run_id if as_champion else champion.run_id
    promote(db, corpus, target, previous=previous, replaced=champion.run_id, rollback=True)
    db.execute("log_rollback", corpus=corpus.id, run=target, champion=champion.run_id, by=by)
    db.execute("hold", corpus=corpus.id, held=True)
    return target


def resume(db: Database, corpus: Corpus) -> None:
    """Let challengers through the gate again after a rollback."""
    db.execute("hold", corpus=corpus.id, held=False)


def promote(
    db: Database,
    corpus: Corpus,
    run_id: int,
    *,
    previous: int | None,
    replaced: int | None,
    backfill: str | None = None,
    rollback: bool = False,
) -> None:
    """Make a run the champion in place of `replaced`. A rollback from it goes to `previous`."""
    promotion = db.value(
        "add_promotion", corpus=corpus.id, run=run_id, previous=previous, backfill=backfill
    )
    db.execute("add_word_changes", promotion=promotion, new=run_id, old=replaced, rollback=rollback)


def promotion_before(db: Database, run: Run) -> Promotion | None:
    """The champion that a run would have met, had the days of its backfill run in order."""
    return db.first(
        Promotion, "promotion_before", corpus=run.corpus.id, backfill=run.backfill, day=run.day
    )


def later_days(db: Database, run: Run) -> list[int]:
    """The runs of the same backfill that are for later days, and were judged before this one."""
    return db.column("later_days", corpus=run.corpus.id, backfill=run.backfill, day=run.day)


def undo_promotions_after(db: Database, corpus: Corpus, last_kept: Promotion | None) -> None:
    db.execute("undo_promotions", corpus=corpus.id, after=last_kept.id if last_kept else 0)
