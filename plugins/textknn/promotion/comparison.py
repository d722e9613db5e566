"""Scoring a champion and a challenger on the same texts, for the gate."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine import open_engine
from textknn.errors import InputError
from textknn.knn.metrics import Metrics
from textknn.knn.saved import load_model
from textknn.pipeline.classification import classify_texts
from textknn.promotion.gate import Comparison, Verdict, judge, tally
from textknn.promotion.guessing import judge_alone
from textknn.settings.training import AnswerSettings
from textknn.store import champions, decisions, erasures, evaluation, texts, words
from textknn.store.database import Database
from textknn.store.runs import Run


def contest(db: Database, challenger: Run, champion: Run | None) -> Verdict:
    """The verdict on a challenger, by its scores and the days of the two."""
    if champion is None:
        return judge_alone(_metrics(db, challenger), "the first model")
    is_older = challenger.day < champion.day
    older = f"the champion is of a later day, {champion.day}"
    known = decisions.known_comparison(db, challenger, champion)
    if not known and (damage := champions.damage(champion)):
        damaged = f"the champion, version {champion.id}, is damaged ({damage})"
        if is_older:
            return Verdict("older", f"{older}; {damaged}")
        return judge_alone(_metrics(db, challenger), damaged)._replace(champion_is_damaged=True)
    scores = Comparison(**known) if known else _compare(db, challenger, champion)
    if is_older:
        return Verdict("older", f"{older}; {tally(scores)}", scores)
    return judge(scores, _pending_change(db, challenger, champion))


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
    if erased and champion.count_trained(erased) > challenger.count_trained(erased):
        return "an erasure"
    old, new = champion.word_decisions, challenger.word_decisions
    if decided := [word for word in old | new if old.get(word) != new.get(word)]:
        before, after = words.dictionary(db, champion.id), words.dictionary(db, challenger.id)
        # None is a frequency too, so -1 stands for a word that is absent.
        if any(before.get(word, -1) != after.get(word, -1) for word in decided):
            return "a decision on a word"
    return None


def _compare(db: Database, challenger: Run, champion: Run) -> Comparison:
    """Count both models' right answers on the held-out texts that neither trained on.

    Also score the challenger on the (text, label) pairs that the champion never saw. For those,
    `expected` is the champion's past recall weighted by their classes, and `chance` is the
    accuracy of guessing each class as often as it is held out.
    """
    answered = _without(evaluation.answers(db, challenger.id), challenger.members("training"))
    shared = _without(answered, champion.members("training"))
    rival = _champion_answers(db, challenger, champion, shared)
    shared = shared.join(rival, "text_hash", join_type="inner")
    ours, theirs = _right(shared, "predicted"), _right(shared, "rival")

    past = _metrics(db, champion)
    # Laplace's rule, since a perfect score on a few texts promises little.
    recall = {
        scores.label: (scores.recall * scores.support + 1) / (scores.support + 2)
        for scores in past.classes
    }
    seen = champion.members("training", "held_out").select(["text_hash", "label"])
    new = answered.join(seen, ["text_hash", "label"], join_type="left anti")
    # A new class may be hard or small, and must not block. But if no known class is left,
    # the labels may be another column altogether.
    known = pc.field("label").isin(pa.array(list(recall), pa.string()))
    if answered.filter(known).num_rows:
        new = new.filter(known)
    texts_by_label = Counter(answered["label"].to_pylist())
    shares = {label: n / new.num_rows for label, n in Counter(new["label"].to_pylist()).items()}
    return Comparison(
        documents=shared.num_rows,
        challenger_right=_count(ours),
        champion_right=_count(theirs),
        both_right=_count(pc.and_(ours, theirs)),
        new_documents=new.num_rows,
        new_right=_count(_right(new, "predicted")),
        expected=sum(share * recall.get(label, past.accuracy) for label, share in shares.items()),
        chance=sum(
            share * texts_by_label[label] / answered.num_rows for label, share in shares.items()
        ),
    )


def _champion_answers(db: Database, challenger: Run, champion: Run, wanted: pa.Table) -> pa.Table:
    """The champion's label for each wanted text, in a column `rival`.

    Most were stored when the champion was evaluated, so only the rest are classified.
    """
    stored = evaluation.answers(db, champion.id).select(["text_hash", "predicted"])
    tables = [stored.rename_columns(["text_hash", "rival"])]
    missing = _without(wanted, stored).select(["text_hash"])
    if missing.num_rows:
        model = load_model(champion.location("build"))
        with open_engine(challenger.settings.engine) as engine:
            dataset = texts.dataset(engine, texts.folders(db, champion.corpus), missing)
            answers = classify_texts(dataset, model, AnswerSettings())
            fresh = answers.select("text_hash", "label").collect()
        tables.append(fresh.rename_columns(["text_hash", "rival"]).cast(tables[0].schema))
    return pa.concat_tables(tables)


def _without(table: pa.Table, others: pa.Table) -> pa.Table:
    """The rows whose text is not among the others."""
    return table.join(others.select(["text_hash"]), "text_hash", join_type="left anti")


def _right(table: pa.Table, column: str) -> pa.ChunkedArray:
    """Whether each answer in a column is the true label. No answer is a wrong one."""
    return pc.equal(table["label"], table[column]).fill_null(False)


def _count(mask: pa.ChunkedArray) -> int:
    return pc.sum(mask, min_count=0).as_py()
