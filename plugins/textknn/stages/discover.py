"""Find new words in the training and unlabelled texts, and make the run's dictionary."""

from dataclasses import asdict

from textknn.pipeline.discovery import changed_share, discover_words
from textknn.settings.discovery import DiscoverySettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import champions, lake, words
from textknn.store.database import connect


@stage("discover")
def run(attempt: Attempt) -> None:
    """Store the dictionary, the dropped candidates, and what changed against the champion's."""
    job = attempt.run
    with connect() as db:
        champion = champions.champion_id(db, job.corpus)
        before = words.dictionary(db, champion) if champion else {}
    found = []
    with attempt.engine() as engine:
        texts = attempt.texts(engine, "training", "unlabelled")
        if job.settings.discover:
            discovery = discover_words(texts, job.settings.part(DiscoverySettings))
            lake.write_table(attempt.folder(), discovery.dropped)
            found = discovery.words.to_pylist()
        entries = words.entries(found, job.word_decisions, job.settings.accepted_words_only)
        after = {entry["word"]: entry["frequency"] for entry in entries if entry["used"]}
        share = changed_share(texts, before, after) if before != after else 0.0
    change = words.DictionaryChange(
        dictionary_words=len(after),
        words_added=len(after.keys() - before.keys()),
        words_removed=len(before.keys() - after.keys()),
        changed_share=share,
    )
    with attempt.commit(**asdict(change)) as db:
        words.store(db, job.id, entries, change)
