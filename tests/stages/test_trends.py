"""The nightly search for rising words, and what happens to what it stores."""

import pytest
from tests.fixtures.commands import command
from tests.fixtures.dated import DAYS, SINCE, Tickets
from tests.fixtures.records import NEW_WORD, labelled, night, unlabelled

from textknn.erasure.records import erase
from textknn.errors import Skip
from textknn.stages import trends
from textknn.store import trends as stored
from textknn.store.purging import purge

pytestmark = pytest.mark.postgres

NAME = "锦澜雅苑"
TABLES = ("trend_periods", "trend_words", "trend_texts")


@pytest.fixture
def generated():
    generated = Tickets(count=500)
    generated.named = generated.about(f"{NAME}13812345678", label="噪音", days_ago=2)
    generated.add(generated.named[0]["text"], "噪音", days_ago=1)
    return generated


@pytest.fixture
def hotline(new_corpus, generated):
    corpus = new_corpus("hotline", trend_days=DAYS)
    corpus.add("tickets.jsonl", generated.rows, day=31)
    return corpus


def view(corpus, columns="word", where="is_latest"):
    return corpus.sql(f"SELECT {columns} FROM rising_words WHERE {where} ORDER BY until, rank")


def sizes(corpus):
    return [corpus.value(f"SELECT count(*) FROM {table}") for table in TABLES]


def test_the_view_has_what_the_api_finds_however_often_the_task_runs(hotline, generated):
    for _ in range(2):
        result = trends.run("hotline", night(31))
    assert result == {"since": str(SINCE), "until": "2026-03-31", "stories": 1}
    [row] = generated.trends().words.to_pylist()
    figures = ["word", "texts", "expected", "texts_before", "score"]
    assert view(hotline, ", ".join(figures)) == [tuple(row[name] for name in figures)]
    [(by_day, classes, examples)] = view(hotline, "by_day, classes, examples")
    assert by_day == [{"date": "2026-03-29", "texts": 8}, {"date": "2026-03-30", "texts": 1}]
    assert classes == [{"label": "噪音", "texts": 8}]
    assert {(e["id"], e["text"]) for e in examples} == {
        (e["id"], e["text"]) for e in row["examples"]
    }
    assert "[PHONE]" in examples[0]["text"] and "1381" not in str(examples)
    assert sizes(hotline) == [1, 1, 8]


def test_a_backfill_sees_only_its_own_day_and_leaves_the_latest_period(hotline):
    trends.run("hotline", night(31))
    assert trends.run("hotline", night(28))["stories"] == 0
    trends.run("hotline", night(29))
    found = view(hotline, "until::text, is_latest, texts", where="true")
    assert found == [("2026-03-29", False, 8), ("2026-03-31", True, 9)]


def test_records_with_no_labels_and_no_dates_rise_by_their_arrival(new_corpus):
    corpus, generated = new_corpus("bare"), Tickets(count=560)
    generated.about(NAME)
    rows = [{"id": row["id"], "text": row["text"]} for row in generated.rows]
    corpus.add("first.jsonl", rows[:500], day=1)
    with pytest.raises(Skip, match="no time before"):
        trends.run("bare", night(1))
    assert "no time before" in corpus.call(stored.why_none)

    corpus.add("second.jsonl", rows[500:], day=20)
    trends.run("bare", night(20))
    assert view(corpus, "word, texts, classes") == [(NAME, 8, [])]
    assert corpus.call(stored.why_none) is None


def test_classes_follow_a_rename(hotline):
    trends.run("hotline", night(31))
    command("classes", "rename", "--corpus", "hotline", "噪音", "扰民")
    assert view(hotline, "classes") == [([{"label": "扰民", "texts": 8}],)]


def test_unlabelled_texts_have_the_classes_that_the_model_gives_them_later(tickets):
    tickets.add("old.jsonl", labelled("old", date="2026-03-01"))
    new = unlabelled("new", 40, classes=["体育"], word=NEW_WORD, date="2026-03-20")
    tickets.add("new.jsonl", new, day=20)
    tickets.retrain(day=20)
    trends.run("tickets", night(20))
    tickets.classify()
    assert view(tickets, "classes", f"word = '{NEW_WORD}'") == [([{"label": "体育", "texts": 10}],)]


def test_an_erased_text_is_no_example_and_a_word_goes_with_its_last_text(hotline, generated):
    trends.run("hotline", night(31))
    [(examples,)] = view(hotline, "examples")
    erase("hotline", [examples[0]["id"]])
    assert view(hotline, "examples") == [(examples[1:],)]
    assert hotline.value("SELECT count(example) FROM trend_texts") == 2
    for row in generated.named:
        erase("hotline", [row["id"]])
    assert sizes(hotline) == [1, 0, 0]


def test_old_periods_are_pruned_even_when_the_search_is_off_and_a_purge_takes_the_rest(hotline):
    for day in (29, 31):
        trends.run("hotline", night(day))
    hotline.sql("UPDATE trend_periods SET found_at = now() - interval '91 days'")
    hotline.configure(trends=False)
    with pytest.raises(Skip, match="turned off"):
        trends.run("hotline", night(31))
    assert view(hotline, "until::text", where="true") == [("2026-03-31",)]
    purge("hotline")
    assert sizes(hotline) == [0, 0, 0]
