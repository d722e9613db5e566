"""A person's name leaves with the last text that has it, however the texts are erased."""

import shutil

import pytest
from tests.fixtures.lake import (
    cli,
    contents,
    copy_database,
    places_holding,
    stored_texts,
    switch_database,
)
from tests.fixtures.records import NEW_WORD, document, labelled, unlabelled

from textknn.erasure.pieces import matches
from textknn.erasure.records import erase
from textknn.errors import InputError
from textknn.store import words

pytestmark = pytest.mark.postgres
NAME = "欧阳霁川"
NAMING = [
    {"id": f"n-{number}", "text": f"{before}{NAME}{after}。{document('旅游', number)[:12]}"}
    for number, (before, after) in enumerate(
        zip("请问找叫和替让跟", "说来去看坐走笑吃", strict=True)
    )
]


@pytest.fixture
def named(new_corpus):
    """Three versions that have learnt the name, of which the first is pruned."""
    corpus = new_corpus(
        "tickets",
        discover=True,
        ranking="thresholds",
        min_cohesion=10,
        explain=True,
        keep_versions=1,
    )
    naming = [{**row, "label": "旅游"} for row in NAMING]
    corpus.add("a.jsonl", [*labelled("a", 45, word=NEW_WORD), *naming, *unlabelled("u", 3)])
    corpus.retrain()
    corpus.call(words.decide, {NAME: None, NEW_WORD: None}, "accepted", "ann")
    corpus.retrain(force=True)
    corpus.retrain(force=True)
    corpus.classify()
    assert corpus.value("SELECT count(*) FROM runs WHERE pruned") == 1
    return corpus


def chinese_strings(corpus):
    """The texts, words and terms in each place. Reports are only compared by their number."""
    places = contents(corpus)
    places["report"] = [f"{len(places['report'])} 份"]
    return {
        place: sorted(string for string in strings if not string.isascii())
        for place, strings in places.items()
    }


def test_eight_calls_leave_what_one_call_leaves(named, postgres_server, monkeypatch):
    assert places_holding(named, NAME) >= {
        *("dictionary_words", "word_changes", "word_decisions", "runs", "features"),
        *("matrix", "select", "model", "report"),
    }
    assert "discover" in places_holding(named, NAME[2:])
    copy = copy_database(postgres_server, named.url)
    saved_lake = shutil.copytree(named.lake, named.lake.with_name("saved"))
    for row in NAMING:
        assert NAME in named.dictionary()
        erase("tickets", [row["id"]])
    assert places_holding(named, NAME[1:]) == places_holding(named, NAME[2:]) == set()
    assert NEW_WORD in named.dictionary()
    after_eight = chinese_strings(named)

    switch_database(monkeypatch, named, copy)
    shutil.rmtree(named.lake)
    saved_lake.rename(named.lake)
    erase("tickets", [row["id"] for row in NAMING])
    assert chinese_strings(named) == after_eight


def test_an_added_word_stays_unless_it_is_what_was_asked_for(tickets):
    tickets.add("a.jsonl", NAMING[:2])
    tickets.call(words.decide, {NAME: None}, "added", "ann")
    erase("tickets", ["n-0", "n-1"])
    assert places_holding(tickets, NAME) == {"word_decisions"}
    assert "No stored text contains it" in cli("erase", "--text", NAME).stdout
    assert places_holding(tickets, NAME) == set()


def test_erasing_by_text_lists_and_asks_and_reaches_a_row_that_was_deleted(tickets):
    rows = [{"text": row["text"], "label": row["label"]} for row in labelled("a", 4)]
    deleted, live = ({"text": row["text"], "label": "旅游"} for row in NAMING[:2])
    tickets.add("a.jsonl", [live, *rows, deleted])
    tickets.add("a.jsonl", [live, *rows], day=2)
    before = stored_texts(tickets)

    listing = cli("erase", "--text", NAME, "--dry-run").stdout.splitlines()
    assert [line.partition("。")[0] for line in listing] == [
        f"a.jsonl:1\t问{NAME}来",
        f"(no live record)\t请{NAME}说",
        "2 texts would be erased.",
    ]
    assert cli("erase", "--text", NAME, answer="n\n").exit_code == 1
    assert stored_texts(tickets) == before

    assert "Erased 2 texts." in cli("erase", "--text", NAME, answer="y\n").stdout
    assert places_holding(tickets, NAME) == set()
    assert tickets.add("b.jsonl", [live, deleted, rows[0]], day=3)["set_aside"] == 2
    assert stored_texts(tickets) == sorted(row["text"] for row in rows)


def test_a_record_erased_by_text_stays_out_when_it_is_edited(tickets):
    tickets.add("a.jsonl", NAMING[:1] + labelled("a", 2))
    cli("erase", "--text", NAME, "--yes")
    edited = {**NAMING[0], "text": NAMING[0]["text"] + "已回复"}
    tickets.add("a.jsonl", [edited, *labelled("a", 2)], day=2)
    assert places_holding(tickets, NAME) == set()


def test_a_piece_is_found_in_any_width_case_script_and_spacing(tickets):
    texts = {
        "plain": "请联系 Li.Na@example.com 或 13800138000",
        "wide": "請聯繫ＬＩ．ＮＡ＠ＥＸＡＭＰＬＥ．ＣＯＭ，１３８－００１３－８０００",
        "spaced": "电话 138 0013 8000 (家)",
        "dashed": "电话138–0013—8000",
        "dotted": "电话138.0013.8000",
        "other": "请联系 LixNa@example.com 或 13800138001",
    }
    tickets.add("a.jsonl", [{"id": record, "text": text} for record, text in texts.items()])

    def found(piece):
        return [record for match in matches("tickets", piece) for record in match.ids]

    assert found("li.na@example.com") == ["plain", "wide"]
    assert (
        found("13800138000")
        == found("138-0013-8000")
        == ["dashed", "dotted", "plain", "spaced", "wide"]
    )
    assert found("请联系") == ["other", "plain", "wide"]
    assert found("（家）") == ["spaced"]
    assert found(".*") == found("\\") == []


@pytest.mark.parametrize(
    "arguments", [[], ["--text", " "], ["a-0", "--text", NAME], ["a-0", "--dry-run"]]
)
def test_an_unclear_request_erases_nothing(tickets, arguments):
    tickets.add("a.jsonl", labelled("a", 2))
    with pytest.raises(InputError):
        cli("erase", *arguments)
    assert len(stored_texts(tickets)) == 2


def test_a_name_is_erased_from_what_the_first_release_stored(released):
    phone = "13800138000"
    assert "model" in places_holding(released.hotline, phone)
    assert (
        "Erased 12 texts." in cli("erase", "--text", phone, "--yes", "--corpus", "hotline").stdout
    )
    assert places_holding(released.hotline, phone) == set()
    assert cli("check").exit_code == 0
