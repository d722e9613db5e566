"""A large unlabelled backlog is stored leanly, and behaves like any other texts."""

import random
import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import pyarrow as pa
import pytest
from tests.fixtures.lake import checked, cli, lengthened, places_holding, text_files
from tests.fixtures.records import labelled, unlabelled

from textknn import review_queue
from textknn.erasure.records import erase
from textknn.store import (
    corpora,
    incoming,
    masking,
    review,
    shown_records,
    text_folders,
    text_writing,
    texts,
)
from textknn.store.database import Window, connect
from textknn.store.search import Hit, Search, find

pytestmark = pytest.mark.postgres

LABELLED = labelled("a")
BACKLOG = unlabelled("u", 60) + lengthened(unlabelled("long", 6))


@pytest.fixture(autouse=True)
def small_backlogs(monkeypatch):
    """Twenty texts make a backlog, in several folders of many row groups."""
    monkeypatch.setattr(incoming, "LEAST_BACKLOG", 20)
    monkeypatch.setattr(text_writing, "LISTED_AT_ONCE", 25)
    monkeypatch.setattr(text_folders, "ROW_GROUP_BYTES", 2000)


@pytest.fixture
def hashes(tickets):
    """The hash of each id's text, once the labelled rows and the backlog are in."""
    tickets.write("labelled.jsonl", LABELLED)
    tickets.add("backlog.jsonl", BACKLOG)
    return dict(tickets.sql("SELECT id, text_hash FROM records"))


def with_rows(corpus):
    """The ids whose texts have a row of their own."""
    return {id for (id,) in corpus.sql("SELECT id FROM records JOIN texts USING (text_hash)")}


def ids(rows):
    return {row["id"] for row in rows}


def test_only_labelled_texts_and_small_ingests_leave_excerpts_in_postgres(tickets, hashes):
    few = unlabelled("few", 20)
    tickets.add("few.jsonl", few)
    assert with_rows(tickets) == ids(LABELLED + few)
    assert checked()["texts"] == len(LABELLED + BACKLOG + few)


def test_any_choice_of_texts_has_its_excerpts_and_its_whole_texts(tickets, hashes):
    bodies = {hashes[row["id"]]: row["text"] for row in LABELLED + BACKLOG}
    chance = random.Random(0)
    for size in (0, 1, 2, 7, 40, len(bodies)):
        chosen = chance.sample(sorted(bodies), size)
        starts = {text: bodies[text][:300] for text in chosen}
        assert tickets.call(texts.excerpts, [*chosen, 12345]) == starts
        fetched = tickets.call(texts.fetch_few, chosen).to_pylist()
        assert sorted(row["text"] for row in fetched) == sorted(map(bodies.get, chosen))
        assert tickets.call(texts.keep_excerpts, chosen[::2]).keys() == set(chosen[::2])
        assert tickets.value("SELECT count(*) FROM text_places") == len(bodies)


def test_a_text_of_a_backlog_is_stored_once_however_often_it_comes(tickets, hashes):
    again = [row | {"id": f"again-{row['id']}"} for row in BACKLOG]
    tickets.add("again.jsonl", again + unlabelled("new", 30))
    assert checked()["texts"] == len(LABELLED + BACKLOG) + 30


def test_a_backlog_is_answered_searched_shown_queued_and_corrected(tickets, hashes):
    tickets.retrain()
    assert tickets.classify()["texts"] == len(BACKLOG)
    row = BACKLOG[0]
    hit = Hit(row["id"], hashes[row["id"]])
    assert tickets.call(find, Search(row["text"]), Window(5)) == [hit]
    [shown] = tickets.call(shown_records.shown, [hit])
    assert (shown.excerpt, shown.answer) == (row["text"], ["体育"])

    assert tickets.call(review.correct, {hit.text_hash: "财经"}, "ann") == 1
    assert tickets.results()[row["id"]][0] == "财经"
    assert [each.excerpt for each in tickets.call(review.corrections, Window(5))] == [row["text"]]

    tickets.call(review_queue.update, 1)
    assert {each.id for each in tickets.call(review.queue, Window(100))} >= ids(BACKLOG[1:60])


def test_an_erased_text_of_a_backlog_is_nowhere_and_stays_out(tickets, hashes):
    row = BACKLOG[3]
    erase(tickets.name, [row["id"]])
    assert places_holding(tickets, row["text"]) == set()
    assert tickets.call(texts.keep_excerpts, [hashes[row["id"]]]) == {}
    tickets.add("again.jsonl", [row | {"id": "again"}, *unlabelled("new", 30)])
    assert checked()["texts"] == len(LABELLED + BACKLOG) - 1 + 30


def test_a_lost_backlog_is_named_and_comes_back_with_its_file(tickets, hashes):
    for file in text_files(tickets):
        shutil.rmtree(file.parent)
    (tickets.source / "backlog.jsonl").unlink()
    assert cli("check", "--repair").exit_code == 0
    lost = tickets.sql("SELECT id FROM lost_texts JOIN records USING (text_hash)")
    assert {id for (id,) in lost} == ids(BACKLOG)

    tickets.add("found.jsonl", BACKLOG)
    assert (checked()["lost_texts"], checked()["texts"]) == (0, len(LABELLED + BACKLOG))
    row = BACKLOG[0]
    assert tickets.call(texts.excerpts, [hashes[row["id"]]]) == {hashes[row["id"]]: row["text"]}


def test_a_text_that_is_corrected_while_lost_comes_back_whole(tickets, hashes):
    for file in text_files(tickets):
        shutil.rmtree(file.parent)
    (tickets.source / "backlog.jsonl").unlink()
    assert cli("check", "--repair").exit_code == 0
    row = BACKLOG[-1]
    tickets.call(review.correct, {hashes[row["id"]]: "财经"}, "ann")
    tickets.add("found.jsonl", BACKLOG)
    assert tickets.value("SELECT text FROM corrections") == row["text"]


def test_an_excerpt_that_is_taken_during_masking_is_masked(tickets, hashes):
    rows = [row | {"text": row["text"] + "，电话13812345678"} for row in unlabelled("p", 30)]
    tickets.add("phones.jsonl", rows)
    text_hash = tickets.value("SELECT text_hash FROM records WHERE id = 'p-0'")
    with ThreadPoolExecutor() as pool:
        with connect() as db:
            masking.apply_setting(db, corpora.find(db, tickets.name), mask_texts=True)
            taking = pool.submit(tickets.call, texts.keep_excerpts, [text_hash])
            wait([taking], timeout=1)
        assert taking.result().keys() == {text_hash}
    assert tickets.sql("SELECT 1 FROM texts WHERE excerpt ~ '13812345678'") == []


def test_python_and_postgres_put_a_hash_in_the_same_bucket(tickets, hashes):
    assert tickets.value("SELECT bool_and(bucket = bucket_of(text_hash)) FROM backlog_places")


def test_new_texts_are_picked_by_their_bits():
    new, in_backlog = pa.array([1 - 2**63, 2]).to_numpy(), pa.array([-(2**63), 0]).to_numpy()
    rows = pa.table({"position": range(70), "text_hash": range(70), "text": ["字"] * 70})
    picked = incoming.NewTexts(new, in_backlog).of(rows)
    assert picked["text_hash"].to_pylist() == [0, 63, 65]
    assert picked["in_backlog"].to_pylist() == [False, True, False]
