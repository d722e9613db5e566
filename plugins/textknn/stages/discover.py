"""Find new words in the training and unlabelled texts, and make the run's dictionary."""

from dataclasses import asdict

import pyarrow.compute as pc

from textknn.pipeline.discovery import DROPPED, changed_share, discover_words
from textknn.settings.discovery import DiscoverySettings
from textknn.stages.attempt import Attempt, stage
from textknn.store import champions, lake, words
from textknn.store.database import Row, connect
from textknn.store.runs import Run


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


def dropped(run: Run, word: str) -> Row | None:
    """The rule that dropped a candidate in a run, with its statistics."""
    if not run.paths.get("discover"):
        return None
    table = lake.read_table(run.location("discover"), DROPPED)
    return next(iter(table.filter(pc.field("word") == word).to_pylist()), None)
