import random
from datetime import date

import pytest
from tests.fixtures.commands import command
from tests.fixtures.records import CLASSES, COMMON, TOPICS, labelled, unlabelled
from tests.fixtures.tagged import tagged

from textknn.erasure.records import erase
from textknn.errors import InputError
from textknn.store import corrections, review, search, word_search
from textknn.store.corrections import Edit
from textknn.store.database import Window
from textknn.store.lake import LakeDamage
from textknn.store.search import Search

pytestmark = pytest.mark.postgres

ALL = Window(1000)


def found(corpus, query="", window=ALL, **conditions):
    return [hit.id for hit in corpus.call(search.find, Search(query, **conditions), window)]


def correct(corpus, record, label, by):
    [text_hash] = corpus.call(review.hashes_of, [record]).values()
    corpus.call(corrections.save, [Edit(text_hash, label)], by)


def test_words_are_found_in_any_script_width_and_case_anywhere_in_a_text(tickets):
    texts = {
        "traditional": "臺灣的ＧＤＰ增長",
        "simplified": "台湾的gdp增长",
        "long": "路灯" + "很" * 5000 + "井盖",
        "rare": "𠮷野家😀 100%_'\\",
        # The low 16 bits of 𠮷 and 😀, and a word cut between two texts.
        "lookalike": "ஷ野家\uf600井",
        "second half": "盖子",
    }
    tickets.add("a.jsonl", [{"id": id, "text": text, "label": "甲"} for id, text in texts.items()])
    for query in ("台湾", "臺灣", "GDP增長", "ｇｄｐ　台湾"):
        assert sorted(found(tickets, query)) == ["simplified", "traditional"]
    assert found(tickets, "井盖") == found(tickets, "井盖 路灯") == ["long"]
    for query in ("𠮷野", "😀", "%_'\\"):
        assert found(tickets, query) == ["rare"]
    assert found(tickets, "井盖 台湾") == found(tickets, "没有") == []
    assert found(tickets, "second half") == ["second half"]
    with pytest.raises(InputError, match="at most 10 words"):
        found(tickets, " ".join("abcdefghijk"))


def test_the_record_with_an_id_comes_before_those_that_quote_it(tickets):
    rows = [{"id": "1234", "text": "路灯坏了"}]
    rows += [{"id": f"b{n}", "text": f"再问工单1234，第{n}次"} for n in range(3)]
    tickets.add("a.jsonl", [row | {"label": "甲"} for row in rows])
    assert found(tickets, " 1234 ") == ["1234", "b2", "b1", "b0"]
    assert found(tickets, "1234", Window(2, 2)) == ["b1", "b0"]
    assert found(tickets, "1234", label="乙") == []


def test_an_erased_or_replaced_text_is_not_found_by_a_process_that_has_read_it(tickets):
    rows = [{"id": name, "text": f"{name}家里漏水", "label": "甲"} for name in ("张三", "李四")]
    tickets.add("a.jsonl", rows + labelled("t", 30))
    assert sorted(found(tickets, "漏水")) == ["张三", "李四"]
    before = set(word_search._copies._kept)
    erase("tickets", ["张三"])
    assert found(tickets, "漏水") == ["李四"] and found(tickets, "张三") == []
    assert not before & set(word_search._copies._kept)
    tickets.add("b.jsonl", [rows[1] | {"text": "李四家里漏电"}], day=2)
    assert (found(tickets, "漏水"), found(tickets, "漏电")) == ([], ["李四"])


def test_a_lost_folder_is_an_error_and_not_an_empty_result(tickets):
    tickets.add("a.jsonl", labelled("t", 9))
    next(tickets.lake.rglob("texts/*/*.parquet")).unlink()
    with pytest.raises(LakeDamage):
        found(tickets, "比赛")


def test_a_class_is_found_in_sets_and_below_a_path(new_corpus):
    sets = new_corpus("sets")
    sets.add("a.jsonl", tagged("s", 6))
    assert found(sets, label="财经") == ["s-5", "s-3", "s-1"] and found(sets, label="财") == []

    paths = new_corpus("paths", label_column=["top", "sub"])
    labels = [("供水", "漏水"), ("供水", "停水"), ("供水设施", "漏水"), ("其他", "供水")]
    rows = zip(labelled("p", 4), labels, strict=True)
    paths.add("a.jsonl", [row | {"top": top, "sub": sub} for row, (top, sub) in rows])
    assert found(paths, label="供水") == ["p-1", "p-0"]
    assert found(paths, label="供水 > 漏水") == ["p-0"]


def test_random_searches_agree_with_the_results_view_by_every_route(tickets, monkeypatch):
    chance = random.Random(0)
    rows = labelled("t", 90) + unlabelled("u", 40)
    rows += [row | {"id": f"again-{row['id']}"} for row in chance.sample(rows, 10)]
    rows = [row | {"date": f"2026-02-0{chance.randint(1, 5)}"} for row in rows]
    tickets.add("a.jsonl", rows)
    tickets.retrain()
    tickets.classify()
    late = unlabelled("late", 10)
    tickets.add("b.jsonl", [row | {"label": None, "date": None} for row in late], day=3)
    rows = {row["id"]: row for row in rows + [row | {"date": "2026-03-03"} for row in late]}
    person_of = {}
    for record in chance.sample(sorted(rows), 25):
        by = person_of[rows[record]["text"]] = chance.choice(["ann", "bo"])
        correct(tickets, record, None, by)
        correct(tickets, record, chance.choice(CLASSES), by)
    command("classes", "rename", "财经", "金融", "--corpus", "tickets")
    command("classes", "retire", "健康", "--corpus", "tickets")
    results = tickets.results()
    order = [id for [id] in tickets.sql("SELECT id FROM records ORDER BY day DESC, version DESC")]

    def meets(record, wanted):
        text, day = rows[record]["text"], date.fromisoformat(rows[record]["date"])
        label, by = results.get(record, (None, None))
        if label is None:
            by = "nobody"
        elif by == "person" and text not in person_of:
            by = "source"
        return (
            all(word in text for word in wanted.query.split())
            and wanted.label in (None, label)
            and wanted.since <= day <= wanted.until
            and wanted.by in (None, by)
            and wanted.person in (None, person_of.get(text))
        )

    words = [*COMMON.split(), *TOPICS["体育"].split(), "。", "没有"]
    matched = 0
    for _ in range(100):
        by = chance.choice([None, None, "person", "source", "model", "nobody"])
        wanted = Search(
            query=" ".join(chance.sample(words, chance.choice([0, 1, 1, 2]))),
            label=chance.choice([None, None, None, "体育", "金融", "财经", "健康"]),
            since=chance.choice([date.min, date.min, date(2026, 2, 3), date(2026, 3, 3)]),
            until=chance.choice([date.max, date.max, date(2026, 2, 3), date(2026, 3, 3)]),
            by=by,
            person=chance.choice([None, "ann"]) if by == "person" else None,
        )
        monkeypatch.setattr(search, "FEW_TEXTS", chance.choice([0, 1000]))
        monkeypatch.setattr(search, "NEWEST_RECORDS", chance.choice([5, 50, 1000]))
        monkeypatch.setattr(search, "MOST_SIEVE_BITS", chance.choice([8, 1024]))
        monkeypatch.setattr(search, "SPARE_ROWS", chance.choice([0, 1000]))
        monkeypatch.setattr(word_search, "MOST_KEPT_BYTES", chance.choice([0, 1 << 20]))
        limit, offset = chance.choice([3, 1000]), chance.choice([0, 0, 2])
        expected = [record for record in order if meets(record, wanted)][offset : offset + limit]
        hits = tickets.call(search.find, wanted, Window(limit, offset))
        assert [hit.id for hit in hits] == expected, wanted
        matched += bool(expected)
    assert matched > 25
