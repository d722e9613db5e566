"""Looking only where something has changed finds all that a pass over every record would."""

import random
from contextlib import suppress

import pytest
from tests.fixtures.lake import cli
from tests.fixtures.records import CLASSES, labelled, unlabelled

from textknn.errors import Skip
from textknn.store import due_texts, review

pytestmark = pytest.mark.postgres

# By the public view alone: a live record that neither a person nor a model has labelled.
UNANSWERED = """
SELECT count(*) FROM live_records
WHERE id NOT IN (SELECT id FROM results WHERE label IS NOT NULL OR reason <> 'its class is retired')
"""
ROWS_READ = """
SELECT seq_tup_read + idx_tup_fetch AS rows FROM pg_stat_xact_user_tables WHERE relname = 'records'
"""


def some_text(corpus, chance):
    return chance.choice(corpus.sql("SELECT text_hash FROM live_records ORDER BY id"))[0]


def add_records(corpus, chance, name):
    corpus.add(f"{name}.jsonl", unlabelled(name, 3))


def change_a_text(corpus, chance, name):
    corpus.add(f"{name}.jsonl", [unlabelled(name, 1)[0] | {"id": f"u-{chance.randrange(6)}"}])


def label_late(corpus, chance, name):
    corpus.add(f"{name}.jsonl", [{"id": f"u-{chance.randrange(6)}", "label": CLASSES[2]}])


def withdraw_a_file(corpus, chance, name):
    label_late(corpus, chance, name)
    assert cli("files", "withdraw", "--corpus", corpus.name, f"{name}.jsonl").exit_code == 0


def correct_a_new_record_and_undo(corpus, chance, name):
    add_records(corpus, chance, name)
    hashes = corpus.call(review.hashes_of, [f"{name}-{number}" for number in range(3)]).values()
    corpus.call(review.correct, dict.fromkeys(hashes, CLASSES[0]), "ann")
    classify(corpus)
    corpus.call(review.undo, list(hashes))


def drop_an_answer(corpus, chance, name):
    corpus.sql(f"DELETE FROM predictions WHERE text_hash = {some_text(corpus, chance)}")


def retire_a_class(corpus, chance, name):
    cli("classes", "retire", "--corpus", corpus.name, CLASSES[2])


EVENTS = [
    add_records,
    change_a_text,
    label_late,
    withdraw_a_file,
    correct_a_new_record_and_undo,
    drop_an_answer,
]


def classify(corpus):
    with suppress(Skip):
        corpus.classify()


@pytest.mark.parametrize("seed", range(2))
def test_no_event_leaves_a_record_without_an_answer(tickets, seed):
    chance = random.Random(seed)
    tickets.add("first.jsonl", labelled("a") + unlabelled("u", 6))
    tickets.retrain()
    classify(tickets)
    events = [*EVENTS, *EVENTS, retire_a_class]
    chance.shuffle(events)
    for step, event in enumerate(events):
        event(tickets, chance, f"step{step}")
        assert tickets.call(due_texts.exist) == (tickets.value(UNANSWERED) > 0), event.__name__
        classify(tickets)
        assert tickets.value(UNANSWERED) == 0, event.__name__
        assert tickets.value("SELECT count(*) FROM pending_checks") == 0


def test_new_records_are_found_without_a_pass_over_the_others(tickets):
    tickets.add("first.jsonl", labelled("a") + unlabelled("u", 6))
    tickets.retrain()
    tickets.classify()
    # Only a pass over all records could notice that these have lost their answers.
    tickets.sql("DELETE FROM predictions; DELETE FROM pending_checks")
    tickets.add("new.jsonl", unlabelled("new", 2))
    assert tickets.classify()["texts"] == 2


def test_a_new_corpus_is_not_read_once_for_each_of_its_records(tickets):
    """Postgres has no statistics of its own on a corpus this new."""
    rows = unlabelled("u", 1000)
    tickets.add("first.jsonl", rows)

    def rows_read(db, corpus):
        assert due_texts.without_answer(db, corpus).num_rows == len(rows)
        db._cursor.execute(ROWS_READ)
        return db._cursor.fetchone()["rows"]

    assert tickets.call(rows_read) <= 10 * len(rows)
