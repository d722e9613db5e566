"""A stored version gives, for any word, the reason that `discover --why` gives."""

import pytest
from tests.fixtures.records import NEW_WORD, labelled, unlabelled

import textknn
from textknn.store.runs import load_run
from textknn.word_reasons import DISCOVERY_ROLES, Part, why_missing

pytestmark = pytest.mark.postgres

ASKED = [
    *("峙节", "常峙", "比赛", "中國", "韩道国", "球队冠军", "赛球", "今天记者", "哈哈哈", "第3名"),
    *("的了", "峙節", "喬大戶", "乔大户", "赛", "abc", "球队，教练", "球队" * 6),
]


def missing(corpus, run_id, word, most_bytes=None):
    return corpus.call(lambda db, _: why_missing(db, load_run(db, run_id), word, most_bytes))


@pytest.mark.parametrize("settings", [{}, {"ranking": "thresholds", "min_cohesion": 30}])
def test_rules_and_counts_are_those_of_discover_why(new_corpus, settings):
    corpus = new_corpus("news", discover=True, **settings)
    rows = [*labelled("a", word=NEW_WORD), *unlabelled("u", 4, word="喬大戶")]
    corpus.add("a.jsonl", rows)
    run_id = corpus.start()
    corpus.finish(run_id, until="discover")
    read = corpus.members(run_id, *DISCOVERY_ROLES)
    texts = [row["text"] for row in rows if row["id"] in read]
    dropped = textknn.discover(texts, why=ASKED, **settings).dropped.to_pylist()
    expected = {row["word"]: (row["rule"], row["count"]) for row in dropped}

    answers = {word: missing(corpus, run_id, word) for word in ASKED}
    for answer in answers.values():
        assert (answer.rule, answer.count) == expected[answer.word], answer.word
        assert answer.count in (None, sum(text.count(answer.word) for text in texts))
    assert answers["乔大户"] == answers["喬大戶"] and answers["乔大户"].count == 2
    assert answers["峙節"].rule == "fragment"
    assert len({answer.rule for answer in answers.values()}) >= 6


def test_a_bounded_count_takes_the_newest_texts_and_says_so(new_corpus):
    corpus = new_corpus("news", discover=True)
    corpus.add("a.jsonl", [*labelled("a"), *unlabelled("old", 1, word="乔大户")])
    corpus.add("b.jsonl", unlabelled("new", 4, word="乔大户"))
    run_id = corpus.start()
    corpus.finish(run_id, until="discover")
    texts = len(corpus.members(run_id, *DISCOVERY_ROLES))

    whole, part = missing(corpus, run_id, "大户"), missing(corpus, run_id, "乔大户来", 1)
    assert (whole.count, whole.part, whole.is_certain) == (4, None, True)
    assert (part.part, part.is_certain) == (Part(4, texts), False)
    assert missing(corpus, run_id, "中国", 1).is_certain


def test_a_version_without_discovery_has_no_rule(tickets):
    tickets.add("a.jsonl", labelled("a"))
    assert missing(tickets, tickets.retrain(), NEW_WORD) is None
