"""Scoring a champion and a challenger on the same texts, for the gate."""

from collections import Counter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.knn.metrics import ClassCounts, Metrics, class_counts
from textknn.labels import LabelKind, ancestors_of, classes_of
from textknn.languages import sentence
from textknn.promotion.answers import answers_of, under_todays_names, without
from textknn.promotion.gate import Comparison, Verdict, judge, tally
from textknn.promotion.guessing import judge_alone
from textknn.store import champions, corrections, decisions, erasures, evaluation, texts, words
from textknn.store.database import Database
from textknn.store.runs import Run


class _Duel(NamedTuple):
    """The part of a Comparison that is about texts which both models answered."""

    documents: int
    challenger_right: int
    champion_right: int
    both_right: int
    challenger_nearer: int
    champion_nearer: int


class _NewLabels(NamedTuple):
    """The part of a Comparison that is about the labels which the champion never saw."""

    new_documents: int
    new_right: int
    expected: float
    chance: float


def contest(db: Database, challenger: Run, champion: Run | None) -> Verdict:
    """The verdict on a challenger, by its scores and the days of the two."""
    if champion is None:
        return judge_alone(_metrics(db, challenger), sentence("the first model"))
    is_older = challenger.day < champion.day
    known = decisions.known_comparison(db, challenger, champion)
    if not known and (damage := champions.damage(champion)):
        damaged = sentence(
            "the champion, version %(version)s, is damaged (%(damage)s)",
            version=champion.id,
            damage=damage,
        )
        if is_older:
            return Verdict("older", _of_a_later_day(champion, damaged))
        return judge_alone(_metrics(db, challenger), damaged)._replace(champion_is_damaged=True)
    scores = Comparison(**known) if known else _compare(db, challenger, champion)
    if is_older:
        return Verdict("older", _of_a_later_day(champion, tally(scores)), scores)
    return judge(scores, _pending_change(db, challenger, champion))


def _of_a_later_day(champion: Run, reason: str) -> str:
    return sentence(
        "the champion is of a later day, %(day)s; %(reason)s", day=champion.day, reason=reason
    )


def _metrics(db: Database, run: Run) -> Metrics:
    metrics = evaluation.metrics(db, run.id)
    if metrics is None:
        raise InputError(f"Run {run.id} has not completed its `evaluate` stage.")
    return metrics


def _pending_change(db: Database, challenger: Run, champion: Run) -> str | None:
    """A user's decision, in words, that the challenger carries out and the champion does not.

    A correction is never one, since it acts on any champion at once.
    """
    erased = erasures.erased_hashes(db, champion.corpus)
    if erased and _count_learnt(champion, erased) > _count_learnt(challenger, erased):
        return sentence("an erasure")
    old, new = champion.word_decisions, challenger.word_decisions
    if decided := [word for word in old | new if old.get(word) != new.get(word)]:
        before, after = words.by_spelling(db, champion.id), words.by_spelling(db, challenger.id)
        # None is a frequency too, so -1 stands for a word that is absent.
        if any(before.get(word, -1) != after.get(word, -1) for word in decided):
            return sentence("a decision on a word")
    return None


def _count_learnt(run: Run, hashes: list[int]) -> int:
    """How many of these texts a run's live model learnt from."""
    return pc.sum(texts.among(run.learnt(), hashes), min_count=0).as_py()


def _compare(db: Database, challenger: Run, champion: Run) -> Comparison:
    """Score both runs on the challenger's held-out texts, under today's class names."""
    engine = challenger.settings.engine
    truth = evaluation.answers(db, challenger.id).select(["text_hash", "label"])
    truth = without(truth, challenger.members("training"))
    truth = under_todays_names(db, challenger, truth).drop_null()
    answered = truth.join(answers_of(db, challenger, truth, engine), "text_hash", join_type="inner")

    shared = without(answered, champion.learnt(champion.scored_model))
    rival = answers_of(db, champion, shared, engine).rename_columns({"answer": "rival"})
    shared = shared.join(rival, "text_hash", join_type="inner")

    seen = champion.members("training", "held_out").select(["text_hash", "label"])
    seen = under_todays_names(db, champion, seen)
    new = answered.join(seen, ["text_hash", "label"], join_type="left anti")
    # The queue offers the hardest texts, so a low accuracy on those is no sign of a bad export.
    new = without(new, corrections.texts_corrected(db, challenger.corpus))
    return Comparison(
        **_duel(shared, challenger.kind)._asdict(),
        **_new_labels(new, answered, _past_counts(db, champion))._asdict(),
    )


def _duel(shared: pa.Table, kind: LabelKind) -> _Duel:
    """On how many texts each model is right, and, where neither is, nearer to the truth."""
    columns = (shared[name].to_pylist() for name in ("label", "answer", "rival"))
    cases = Counter(zip(*columns, strict=True))
    challenger_right = champion_right = both_right = challenger_nearer = champion_nearer = 0
    for (label, answer, rival), count in cases.items():
        challenger_right += count * (answer == label)
        champion_right += count * (rival == label)
        both_right += count * (answer == rival == label)
        if label not in (answer, rival):
            lead = _overlap(answer, label, kind) - _overlap(rival, label, kind)
            challenger_nearer += count * (lead > 0)
            champion_nearer += count * (lead < 0)
    return _Duel(
        shared.num_rows,
        challenger_right,
        champion_right,
        both_right,
        challenger_nearer,
        champion_nearer,
    )


def _overlap(answer: str | None, label: str, kind: LabelKind) -> float:
    """The F1 of one answer's classes. With levels, each level of a path counts as a class."""
    if answer is None:
        return 0.0
    given, true = set(classes_of(answer)), set(classes_of(label))
    if kind.levels:
        given = {node for path in given for node in ancestors_of(path)}
        true = {node for path in true for node in ancestors_of(path)}
    return 2 * len(given & true) / (len(given) + len(true))


def _past_counts(db: Database, champion: Run) -> ClassCounts:
    """How the champion did on its own held-out texts, by today's classes."""
    past = evaluation.answers(db, champion.id)
    for column in ("label", "predicted"):
        past = under_todays_names(db, champion, past, column)
    return _counts(past.filter(past["label"].is_valid()), "predicted")


def _new_labels(new: pa.Table, answered: pa.Table, past: ClassCounts) -> _NewLabels:
    """How many of the `new` texts' classes the challenger finds, and how many it should.

    `expected` is the champion's past recall weighted by those classes. `chance` is the recall of
    guessing each class as often as it is true of the `answered` texts.
    """
    found, everywhere = _counts(new, "answer"), _counts(answered, "answer").true
    # Laplace's rule, since a perfect score on a few texts promises little.
    recall = {name: (past.right[name] + 1) / (support + 2) for name, support in past.true.items()}
    usual_recall = past.right.total() / max(past.true.total(), 1)
    # A new class may be hard or small, and must not block. But if no known class is left,
    # the labels may be another column altogether.
    counted = found.true.keys() & recall if everywhere.keys() & recall else found.true.keys()
    labels = sum(found.true[name] for name in counted)
    shares = {name: found.true[name] / labels for name in sorted(counted)}
    return _NewLabels(
        new_documents=labels,
        new_right=sum(found.right[name] for name in counted),
        expected=sum(share * recall.get(name, usual_recall) for name, share in shares.items()),
        chance=sum(share * everywhere[name] / answered.num_rows for name, share in shares.items()),
    )


def _counts(table: pa.Table, answers: str) -> ClassCounts:
    return class_counts(table["label"].to_pylist(), table[answers].to_pylist())
