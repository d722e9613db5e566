"""Find new words and wrong joins in the training and unlabelled texts, and make the dictionary."""

from dataclasses import asdict

from textknn.pipeline.discovery import changed_share, discover_words
from textknn.settings.discovery import DiscoverySettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import champions, lake, words
from textknn.store.database import connect
from textknn.word_reasons import DISCOVERY_ROLES


@stage("discover")
def run(attempt: Attempt) -> None:
    """Store the dictionary, the dropped candidates, and what changed against the champion's."""
    job = attempt.run
    with connect() as db:
        champion = champions.champion_id(db, job.corpus)
        before = words.dictionary(db, champion) if champion else {}
    found, min_count = [], None
    with attempt.engine() as engine:
        texts = attempt.texts(engine, *DISCOVERY_ROLES)
        if job.settings.discover:
            discovery = discover_words(texts, job.settings.part(DiscoverySettings))
            lake.write_table(attempt.folder(), discovery.dropped)
            found = discovery.words.to_pylist() + discovery.removals.to_pylist()
            min_count = discovery.min_count
        entries = words.entries(found, job.word_decisions, job.settings.accepted_words_only)
        after = words.in_force(entries)
        change = words.DictionaryChange.between(before, after, changed_share(texts, before, after))
    with attempt.commit(**asdict(change), min_count=min_count) as db:
        words.store(db, job.id, entries, change)
