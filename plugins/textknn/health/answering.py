"""How well a corpus's answers are doing: what its champion should give, and what labels show."""

from dataclasses import dataclass

from textknn.health import live_accuracy
from textknn.health.description import Health
from textknn.health.live_accuracy import Fall, Period
from textknn.knn.target_precision import Threshold
from textknn.settings.corpus import load_corpus
from textknn.store import champions, corpora
from textknn.store.database import Database
from textknn.store.live_accuracy import last_days


@dataclass(frozen=True)
class Answering:
    # The champion's, if the corpus has a target precision.
    threshold: Threshold | None = None
    live: Period | None = None
    fall: Fall | None = None


def answering(db: Database, health: Health) -> Answering:
    corpus = corpora.lookup(db, health.summary.name)
    if corpus is None:
        return Answering()
    threshold = None
    if health.summary.champion and not health.unscheduled:
        threshold = champions.threshold(db, health.summary.champion, load_corpus(corpus.name))
    days = last_days(db, corpus, live_accuracy.DAYS_NEEDED)
    return Answering(threshold, live_accuracy.latest(days), live_accuracy.fall(days))
