"""Put a run's model through the gate, under the corpus's lock and in date order."""

from dataclasses import asdict

from textknn.languages import sentence
from textknn.promotion.comparison import contest
from textknn.promotion.gate import Outcome, Verdict, wilson_interval
from textknn.stages.attempt import Attempt, stage
from textknn.store import champions, decisions, due_texts, runs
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
            verdict = _score_only(db, challenger, "trial", sentence("a trial run"))
        elif hold := _reason_for_hold(db, challenger):
            verdict = _score_only(db, challenger, "held", hold)
        else:
            champions.resume(db, corpus, "gate", sentence("a forced run ended the hold"))
            verdict = _decide(db, challenger)
        after = champions.champion_id(db, corpus)
        result = {
            "promoted": after == challenger.id,
            "champion": after,
            "changed": after != before,
            "reason": verdict.reason,
            "outgrown_answers": due_texts.has_outgrown_answers(db, corpus),
        }
        runs.finish(db, challenger.id, verdict.reason, result)


def _reason_for_hold(db: Database, challenger: Run) -> str | None:
    """Why a rollback keeps this run from the gate. Of a rollback and `force`, the later wins."""
    if not find(db, challenger.corpus.name).held:
        return None
    if not challenger.forced:
        return sentence("the champion is held after a rollback")
    if decisions.rolled_back_during(db, challenger):
        return sentence(
            "the champion is held after a rollback that came later than this forced run"
        )
    return None


def _score_only(db: Database, challenger: Run, outcome: Outcome, reason: str) -> Verdict:
    """Log both scores for a run that may not be promoted."""
    champion = champions.champion(db, challenger.corpus)
    verdict = Verdict(outcome, reason)
    if champion:
        otherwise = contest(db, challenger, champion)
        both = sentence(
            "%(first_reason)s; %(reason)s", first_reason=reason, reason=otherwise.reason
        )
        verdict = Verdict(outcome, both, otherwise.comparison)
    _log(db, challenger, champion, verdict)
    return verdict


def _decide(db: Database, run: Run) -> Verdict:
    """Judge a run. If later days of its backfill ended first, judge those again after it."""
    earlier = champions.champion_before(db, run)
    if earlier and earlier.pruned:
        # The champion that it should have met is gone, so no contest can be held again.
        return _judge(db, run, champions.champion(db, run.corpus))
    later = champions.later_days(db, run)
    champions.undo_later_days(db, run)
    verdict = _judge(db, run, earlier)
    for run_id in later:
        _judge(db, load_run(db, run_id), champions.champion(db, run.corpus))
    return verdict


def _judge(db: Database, challenger: Run, champion: Run | None) -> Verdict:
    """Hold one contest, log it, and promote the challenger if it passes."""
    verdict = contest(db, challenger, champion)
    _log(db, challenger, champion, verdict)
    if verdict.outcome == "promoted":
        champions.promote(db, challenger, can_return=not verdict.champion_is_damaged)
    return verdict


def _log(db: Database, challenger: Run, champion: Run | None, verdict: Verdict) -> None:
    """Add a verdict to the promotion log, with both accuracies if the two were compared."""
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
    return decisions.Accuracy(right / documents, *wilson_interval(right, documents))
