"""The line of champions: which model is live, and putting an earlier one back."""

import functools
from dataclasses import dataclass

import pyarrow as pa

from textknn.errors import InputError
from textknn.knn.model import Model
from textknn.knn.saved import load_model
from textknn.knn.target_precision import Threshold
from textknn.languages import sentence
from textknn.readers.schemas import TEXTS
from textknn.settings.corpus import CorpusSettings
from textknn.settings.training import AnswerSettings
from textknn.store import erasures, lake, naming, retention, thresholds, vectors, withdrawals
from textknn.store.corpora import Corpus, lock
from textknn.store.database import Database
from textknn.store.runs import Run, load_run

CACHED_MODELS = 2
_stored_model = functools.lru_cache(CACHED_MODELS)(load_model)
# Live models, by folder and by `live_version`.
_overlaid: dict[tuple[str, str | None], Model] = {}


@dataclass(frozen=True)
class Champion:
    run_id: int
    # Where a rollback goes.
    previous_run_id: int | None


def champion_id(db: Database, corpus: Corpus) -> int | None:
    return db.value("champion", corpus=corpus.id)


def champion(db: Database, corpus: Corpus) -> Run | None:
    run_id = champion_id(db, corpus)
    return load_run(db, run_id) if run_id else None


def damage(run: Run) -> str | None:
    """What is wrong with a version's model or its list of texts. An outage raises its error."""
    try:
        with lake.reading():
            models = [load_model(run.location(name)) for name in run.models]
            run.members("training")
    except lake.LakeDamage as error:
        return f"{error.location} {error.problem.rstrip('.')}"
    # A run's models share one encoder.
    encoder = models[0].encoder
    return encoder.problem() if encoder else None


def live_version(db: Database, corpus: Corpus) -> str | None:
    """A token that changes whenever the live model does. None if there is no champion.

    It is cheap enough to ask for every second. Ask for it before `live_model`, so that a change
    between the two is seen the next time.
    """
    return db.value("live_version", corpus=corpus.id)


def threshold(db: Database, run_id: int, settings: CorpusSettings) -> Threshold | None:
    """The confidence from which a version's answers have the corpus's target precision, if any."""
    if settings.target_precision is None:
        return None
    return thresholds.for_target(db, run_id, settings.target_precision)


def live_answer_settings(db: Database, run_id: int, settings: CorpusSettings) -> AnswerSettings:
    """What a corpus answers with while this run is its champion.

    The least confidence is the higher of its own and the one that its target precision needs.
    """
    answering = settings.part(AnswerSettings)
    needed = threshold(db, run_id, settings)
    if needed is None or needed.min_confidence <= answering.min_confidence:
        return answering
    return answering.model_copy(update={"min_confidence": needed.min_confidence})


def live_model(db: Database, corpus: Corpus) -> tuple[int, Model] | None:
    """The champion's version, and its model after all class changes, corrections and erasures."""
    version = live_version(db, corpus)
    run_id = champion_id(db, corpus)
    if run_id is None:
        return None
    folder = load_run(db, run_id).location("build")
    model = _overlaid.get((folder, version))
    if model is None:
        model = _made_live(db, corpus, run_id, folder)
        # A correction that came meanwhile is in the model, and its undo brings `version` back.
        if live_version(db, corpus) == version:
            _remember((folder, version), model)
    return run_id, model


def _remember(key: tuple[str, str | None], model: Model) -> None:
    """Cache a live model. The oldest go, to leave room for it."""
    for old in list(_overlaid)[: 1 - CACHED_MODELS]:
        _overlaid.pop(old, None)
    _overlaid[key] = model


def _made_live(db: Database, corpus: Corpus, run_id: int, folder: str) -> Model:
    """A run's stored model, under today's names, with the corrections and without erased texts."""
    with lake.reading():
        model = _stored_model(folder)
    new_names = naming.renamed(db, corpus, model.classes, run_id)
    added = pa.Table.from_pylist(db.rows("corrected_texts", corpus=corpus.id), TEXTS)
    removed = erasures.erased_hashes(db, corpus)
    if new_names:
        model = model.renamed(new_names)
    model = withdrawals.unlearnt(db, load_run(db, run_id), model)
    if added.num_rows or removed:
        added = vectors.with_vectors(corpus, model.encoder, added)
        model = model.overlaid(added, removed)
    return model


def roll_back(db: Database, corpus: Corpus, by: str, to: int | None = None) -> int:
    """Restore the previous champion, or any stored version, and hold it there until `resume`."""
    lock(db, corpus, "gate")
    live = db.first(Champion, "champion", corpus=corpus.id)
    replaced = live.run_id if live else None
    if to is None:
        if live is None:
            raise InputError(f"{corpus.name} has no champion yet.")
        if live.previous_run_id is None:
            raise InputError(f"{corpus.name} has no earlier champion.")
        to = live.previous_run_id
    if to == replaced:
        raise InputError(f"Version {to} is the champion already.")
    _check_can_be_live(db, corpus, to)
    reason = sentence("made the first champion")
    if live:
        reason = sentence("restored in place of version %(version)s", version=replaced)
    _restore(db, corpus, to, replaced, reason, by)
    db.execute("hold", corpus=corpus.id, held=True)
    return to


def _check_can_be_live(db: Database, corpus: Corpus, version: int) -> None:
    stored = retention.stored_versions(db, corpus)
    if version not in stored:
        raise InputError(
            sentence(
                "%(corpus)s has no stored version %(version)s. It has: %(stored)s.",
                corpus=corpus.name,
                version=version,
                stored=", ".join(map(str, stored)) or "–",
            )
        )
    run = load_run(db, version)
    if problem := damage(run):
        raise InputError(
            sentence(
                "Version %(version)s is damaged: %(damage)s. Choose another with --to.",
                version=version,
                damage=problem,
            )
        )
    if _has_only_retired_classes(db, run):
        raise InputError(
            sentence(
                "Every class of version %(version)s is retired. Choose another with --to.",
                version=version,
            )
        )


def _has_only_retired_classes(db: Database, run: Run) -> bool:
    labels = run.learnt()["label"].drop_null().unique().to_pylist()
    changed = naming.renamed(db, run.corpus, labels, run.id)
    return all(changed.get(label, label) is None for label in labels)


def replace_retired(db: Database, corpus: Corpus, by: str) -> int | None:
    """After a repair has dropped damaged versions: the champion, if any is left.

    If the champion was among them, the last one that is still stored takes over, and any hold
    ends. The caller holds the `gate` lock.
    """
    last_promoted = db.value("last_promoted", corpus=corpus.id)
    stored = champion_id(db, corpus)
    if stored != last_promoted:
        resume(db, corpus, by, sentence("a repair ended the hold"))
        if stored:
            reason = sentence(
                "restored in place of version %(version)s, which was damaged", version=last_promoted
            )
            _restore(db, corpus, stored, last_promoted, reason, by)
    return stored


def _restore(
    db: Database, corpus: Corpus, run_id: int, replaced: int | None, reason: str, by: str
) -> None:
    """Make a stored version the champion, with the rollback target that it had, and log that."""
    earlier = db.first(Champion, "last_time_as_champion", run=run_id)
    previous = earlier.previous_run_id if earlier else replaced
    promotion = db.value(
        "add_promotion", corpus=corpus.id, run=run_id, previous=previous, backfill=None
    )
    db.execute("add_word_changes", promotion=promotion, new=run_id, old=replaced, rollback=True)
    db.execute(
        "log_rollback", corpus=corpus.id, run=run_id, champion=replaced, reason=reason, by=by
    )


def resume(db: Database, corpus: Corpus, by: str, reason: str | None = None) -> None:
    """Let challengers through the gate again after a rollback. It is logged if there was a hold."""
    lock(db, corpus, "gate")
    if db.execute("hold", corpus=corpus.id, held=False):
        reason = reason or sentence("new models may be promoted again")
        db.execute("log_resumption", corpus=corpus.id, reason=reason, by=by)


def promote(db: Database, run: Run, can_return: bool) -> None:
    """Make a run the champion. A rollback skips the one that it replaces, unless `can_return`."""
    replaced = previous = None
    if live := db.first(Champion, "champion", corpus=run.corpus.id):
        replaced = live.run_id
        previous = live.run_id if can_return else live.previous_run_id
    promotion = db.value(
        "add_promotion", corpus=run.corpus.id, run=run.id, previous=previous, backfill=run.backfill
    )
    db.execute("add_word_changes", promotion=promotion, new=run.id, old=replaced, rollback=False)


def champion_before(db: Database, run: Run) -> Run | None:
    """The champion that a run would have met, had the days of its backfill run in order."""
    run_id = db.value("champion_before", **_place_in_backfill(run))
    return load_run(db, run_id) if run_id else None


def later_days(db: Database, run: Run) -> list[int]:
    """The runs of the same backfill that are for later days and were judged first, by day."""
    return db.column("later_days", **_place_in_backfill(run))


def undo_later_days(db: Database, run: Run) -> None:
    """Take back the promotions of `later_days`, so that `champion_before` is the champion again."""
    db.execute("undo_later_days", **_place_in_backfill(run))


def _place_in_backfill(run: Run) -> dict[str, object]:
    return {"corpus": run.corpus.id, "backfill": run.backfill, "day": run.day}
