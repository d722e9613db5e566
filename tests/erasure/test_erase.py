import pytest
from tests.fixtures.lake import cli, places_holding, stage_folder
from tests.fixtures.records import NEW_WORD, labelled, unlabelled

from textknn.erasure.records import erase
from textknn.errors import InputError, Skip
from textknn.knn.saved import load_model
from textknn.store import review, texts

pytestmark = pytest.mark.postgres
SECRET = "zhangsanfeng"


def neighbours(corpus):
    query = "SELECT jsonb_path_query(explanation, '$.neighbours[*].id') FROM results"
    return {record for (record,) in corpus.sql(query)}


def test_an_erased_text_leaves_every_store_and_never_comes_back(new_corpus):
    corpus = new_corpus(
        "tickets", discover=True, ranking="thresholds", min_cohesion=10, explain=True
    )
    rows = labelled("a", word=NEW_WORD)
    private = {"id": "private", "text": f"{SECRET} {rows[0]['text'][:30]}", "label": "体育"}
    corpus.write("u.jsonl", [*unlabelled("u"), {"id": "like", "text": rows[0]["text"][:30]}])
    corpus.add("a.jsonl", [*rows, private, {**private, "id": "copy"}])
    corpus.call(
        review.correct, {corpus.call(review.hashes_of, ["private"])["private"]: "体育"}, "ann"
    )
    corpus.retrain()
    corpus.classify()
    assert {
        "texts",
        "part",
        "matrix",
        "corrections",
        "features",
        "select",
        "model",
    } <= places_holding(corpus, SECRET)
    assert "copy" in neighbours(corpus)
    quoted, context = corpus.sql(
        "SELECT r.id, c ->> 'text' FROM dictionary_words, jsonb_array_elements(contexts) c "
        "JOIN live_records r ON r.text_hash = (c ->> 'text_hash')::bigint "
        f"WHERE word = '{NEW_WORD}' AND r.id LIKE 'a-%' AND r.id <> 'a-0' ORDER BY r.id"
    )[0]
    assert "dictionary_words" in places_holding(corpus, context)

    gone = {"private", "copy", quoted}
    assert set(erase("tickets", ["private", quoted])) == gone
    assert places_holding(corpus, SECRET) == places_holding(corpus, context) == set()
    assert not gone & (neighbours(corpus) | corpus.results().keys())
    assert not corpus.stale_folders()
    corpus.classify(relabel=True)
    assert neighbours(corpus)
    assert not gone & neighbours(corpus)

    edited = {**private, "text": private["text"] + "补充"}
    account = corpus.add("a.jsonl", [*rows, edited, {**private, "id": "new id"}], day=2)
    assert account["set_aside"] == 3
    run_id = corpus.retrain(day=2)
    assert corpus.champion() == run_id
    assert not gone & corpus.members(run_id).keys()
    assert places_holding(corpus, SECRET) == set()
    assert erase("tickets", ["private"]) == ["private"]


def test_a_term_of_held_out_texts_goes_with_the_last_of_them(tickets):
    rows = [{**row, "text": f"{SECRET} {row['text']}"} for row in labelled("s", 20, ["体育"])]
    tickets.add("a.jsonl", [*labelled("a", 45), *rows])
    run_id = tickets.retrain()
    last = next(record for record in tickets.members(run_id, "held_out") if record.startswith("s"))

    erase("tickets", [row["id"] for row in rows if row["id"] != last])
    assert places_holding(tickets, SECRET) >= {"part", "model"}
    assert "matrix" not in places_holding(tickets, SECRET)
    erase("tickets", [last])
    assert places_holding(tickets, SECRET) == set()
    erased = {text for (text,) in tickets.sql("SELECT text_hash FROM erasures")}
    for name in ("build", "scored"):
        index = load_model(stage_folder(tickets, run_id, name)).voter.index
        (shard,) = index.shards
        with_terms = set(index.hashes[shard.columns].tolist())
        assert with_terms == set(index.hashes.tolist()) - erased


def test_a_name_that_was_discovered_in_the_erased_text_alone_goes_too(new_corpus):
    corpus = new_corpus("tickets", discover=True, ranking="thresholds", min_cohesion=10)
    name = "常峙节"
    text = "".join(
        f"{before}{name}{after}。"
        for before, after in zip("请问找叫和替让跟", "说来去看坐走笑吃", strict=True)
    )
    corpus.add("a.jsonl", [*labelled("a"), {"id": "private", "text": text, "label": None}])
    corpus.retrain()
    assert {"dictionary_words", "word_changes", "model"} <= places_holding(corpus, name)
    erase("tickets", ["private"])
    assert places_holding(corpus, name) == places_holding(corpus, name[1:]) == set()


def test_every_version_of_a_record_is_erased(tickets):
    tickets.add("a.jsonl", [{"id": "7", "text": f"我的名字是{SECRET}", "label": "体育"}])
    tickets.add("b.jsonl", [{"id": "7", "text": "名字已经删除", "label": "体育"}], day=2)
    erase("tickets", ["7"])
    assert places_holding(tickets, SECRET) == set()


def test_erasing_a_row_without_an_id_does_not_bar_the_row_that_takes_its_place(tickets):
    rows = [{"text": row["text"], "label": row["label"]} for row in labelled("a", 5)]
    tickets.add("a.jsonl", rows)
    erase("tickets", [tickets.value('SELECT id FROM live_records ORDER BY "row"')])
    tickets.add("a.jsonl", rows[::-1], day=2)
    excerpts = tickets.sql("SELECT excerpt FROM live_records JOIN texts USING (text_hash)")
    assert sorted(excerpts) == sorted((row["text"],) for row in rows[1:])


def test_a_run_under_way_is_stopped(tickets):
    tickets.add("a.jsonl", labelled("a"))
    run_id = tickets.start()
    tickets.finish(run_id, until="matrix")
    erase("tickets", ["a-0"])
    with pytest.raises(Skip, match="erased"):
        tickets.finish(run_id)
    assert not list(tickets.lake.glob("v1/*/runs/*"))


def test_an_unknown_id_erases_nothing(tickets):
    tickets.add("a.jsonl", labelled("a", 5))
    with pytest.raises(InputError, match="a-99"):
        erase("tickets", ["a-0", "a-99"])
    assert tickets.value("SELECT count(*) FROM records") == 5


def test_a_centre_loses_the_share_of_an_erased_text(tickets):
    tickets.configure(method="centroids")
    tickets.add("a.jsonl", labelled("a", 45))
    run_id = tickets.retrain()
    record = min(tickets.members(run_id, "training"))
    hashes = list(tickets.call(review.hashes_of, [record]).values())
    before = load_model(stage_folder(tickets, run_id, "build"))
    expected = before.without(hashes, [], [], texts=tickets.call(texts.fetch, hashes))
    erase("tickets", [record])

    def weight(model):
        return sum(shard.values.sum() for shard in model.voter.index.shards)

    after = load_model(stage_folder(tickets, run_id, "build"))
    assert weight(after) == pytest.approx(weight(expected)) != weight(before)


def test_the_text_of_a_withdrawn_file_is_erased_by_its_id(tickets):
    tickets.add("a.jsonl", labelled("a", 5))
    tickets.add("b.jsonl", [{"id": "7", "text": f"我的名字是{SECRET}", "label": "体育"}], day=2)
    assert cli("files", "withdraw", "b.jsonl").exit_code == 0
    assert "part" in places_holding(tickets, SECRET)
    erase("tickets", ["7"])
    assert places_holding(tickets, SECRET) == set()
