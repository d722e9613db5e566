"""Put a run's model through the gate, under the corpus's lock and in date order."""

import functools
from dataclasses import asdict

from textknn.promotion.comparison import contest
from textknn.promotion.gate import Verdict, in_order, interval
from textknn.stages.attempt import Attempt, stage
from textknn.store import champions, decisions, runs
from textknn.store.corpora import find, lock
from textknn.store.database import Database, connect
from textknn.store.runs import Run, load_run


@stage("promote")
def run(attempt: Attempt) -> None:
    """Log the gate's decision, and change the champion if it says so."""
    challenger, corpus = attempt.run, attempt.run.corpus
    with connect() as db:
        lock(db, corpus, "gate")
        attempt.claim(db, {})
        before = champions.champion_id(db, corpus)
        if challenger.trial:
            verdict = _score_only(db, challenger, before, Verdict("trial", "a trial run"))
        elif find(db, corpus.name).held and not challenger.forced:
            reason = "the champion is held after a rollback"
            verdict = _score_only(db, challenger, before, Verdict("held", reason))
        else:
            champions.resume(db, corpus)
            verdict = _decide(db, challenger)
        after = champions.champion_id(db, corpus)
        result = {
            "promoted": after == challenger.id,
            "champion": after,
            "changed": after != before,
            "reason": verdict.reason,
        }
        runs.finish(db, challenger.id, verdict.reason, result)


def _score_only(
    db: Database, challenger: Run, champion_id: int | None, verdict: Verdict
) -> Verdict:
    """Log both scores for a run that may not be promoted."""
    champion = load_run(db, champion_id) if champion_id else None
    if champion:
        _, reason, scores = contest(db, challenger, champion)
        verdict = Verdict(verdict.outcome, f"{verdict.reason}; {reason}", scores)
    _log(db, challenger, champion, verdict)
    return verdict


def _decide(db: Database, arrival: Run) -> Verdict:
    """Judge a run. If later days of its backfill ended first, judge those again after it."""
    corpus = arrival.corpus
    before = champions.promotion_before(db, arrival)
    champion = load_run(db, before.run_id) if before else None
    if champion and champion.pruned:
        verdict = Verdict("older", "the champion is of a later day")
        _log(db, arrival, None, verdict)
        return verdict
    later = [load_run(db, run_id) for run_id in champions.later_days(db, arrival)]
    champions.undo_promotions_after(db, corpus, before)
    verdicts = []
    for challenger, met, verdict in in_order(
        champion, [arrival, *later], functools.partial(contest, db)
    ):
        _log(db, challenger, met, verdict)
        verdicts.append(verdict)
        if verdict.outcome == "promoted":
            old = met.id if met else None
            champions.promote(
                db, corpus, challenger.id, previous=old, replaced=old, backfill=arrival.backfill
            )
    return verdicts[0]


def _log(db: Database, challenger: Run, champion: Run | None, verdict: Verdict) -> None:
    scores = verdict.comparison
    accuracies = None
    if scores and scores.documents:
        accuracies = (
            _accuracy(scores.challenger_right, scores.documents),
            _accuracy(scores.champion_right, scores.documents),
        )
    comparison = asdict(scores) if scores else None
    decisions.log(db, challenger, champion, verdict.outcome, verdict.reason, comparison, accuracies)


def _accuracy(right: int, documents: int) -> decisions.Accuracy:
    return decisions.Accuracy(right / documents, *interval(right, documents))
