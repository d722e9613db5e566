"""Saving labels, undoing a save, and what stops counting when a correction is taken back."""

import random

import pyarrow as pa
import pytest
from tests.fixtures.records import CLASSES, document, labelled, unlabelled

from textknn import load
from textknn.erasure.records import erase
from textknn.errors import InputError
from textknn.labels import label_of
from textknn.serving.export import export_champion
from textknn.serving.sources import CorpusSource
from textknn.settings.training import AnswerSettings
from textknn.store import advice, champions, classes, corrections, review
from textknn.store.corrections import Edit
from textknn.store.database import Window

pytestmark = pytest.mark.postgres
RARE_WORDS = {
    "sourced": "琥珀玛瑙翡翠珊瑚琉璃玳瑁",
    "plain": "蜻蜓蝴蝶蟋蟀螳螂蚂蚱蝈蝈",
    "novel": "芙蓉茉莉蔷薇芍药玫瑰荼蘼",
}


@pytest.fixture
def corpus(tickets):
    tickets.add("a.jsonl", labelled("a") + unlabelled("u"))
    return tickets


def text_of(corpus, record):
    return corpus.call(review.hashes_of, [record])[record]


def save(corpus, record, label, by="ann", seen=None):
    (saved,) = corpus.call(corrections.save, [Edit(text_of(corpus, record), label, seen)], by)
    return saved


def revert(corpus, saved, by="ann"):
    (undone,) = corpus.call(corrections.revert, [saved.now.revision], by)
    return undone


def stored(corpus):
    return corpus.sql("SELECT * FROM corrections ORDER BY text_hash")


def answer(model, text):
    (row,) = model.answer(pa.array([text]), AnswerSettings(explain=True)).to_pylist()
    return row


def test_a_save_that_is_sent_twice_is_stored_once_and_so_is_its_undo(corpus):
    first, again = save(corpus, "u-0", "财经", seen=0), save(corpus, "u-0", "财经", seen=0)
    assert (first.outcome, again.outcome) == ("saved", "unchanged")
    assert again.now == first.now
    assert [revert(corpus, first).outcome for _ in range(2)] == ["saved", "unchanged"]
    assert stored(corpus) == []


def test_a_second_editor_is_told_and_the_other_rows_are_saved(corpus):
    anns = save(corpus, "u-0", "财经", seen=0)
    edits = [Edit(text_of(corpus, record), "健康", seen=0) for record in ("u-0", "u-1")]
    clash, saved = corpus.call(corrections.save, edits, "bo")
    assert (clash.outcome, clash.now.label, clash.now.by) == ("clash", "财经", "ann")
    assert saved.outcome == "saved"
    assert corpus.results()["u-0"] == ("财经", "person")

    assert save(corpus, "u-0", "健康", "bo", seen=clash.now.revision).outcome == "saved"
    assert revert(corpus, anns).outcome == "clash"
    assert corpus.results()["u-0"] == ("健康", "person")


def test_bad_edits_are_refused_whole(corpus):
    text = text_of(corpus, "u-0")
    with pytest.raises(InputError, match="no text with the hash 7"):
        corpus.call(corrections.save, [Edit(text, "财经"), Edit(7, "财经")], "ann")
    with pytest.raises(InputError, match="different labels"):
        corpus.call(corrections.save, [Edit(text, "财经"), Edit(text, "健康")], "ann")
    with pytest.raises(InputError, match="no saved label"):
        corpus.call(corrections.revert, [7], "ann")
    assert stored(corpus) == []


def test_undoing_random_saves_in_reverse_passes_through_every_earlier_state(corpus):
    chance, steps = random.Random(0), []
    for _ in range(15):
        record, label = chance.choice(["u-0", "a-0"]), chance.choice([*CLASSES, None])
        before, saved = stored(corpus), save(corpus, record, label, chance.choice(["ann", "bo"]))
        if saved.outcome == "saved":
            steps.append((before, saved))
    assert len(steps) > 8
    for before, saved in reversed(steps):
        assert revert(corpus, saved).now == saved.before
        assert stored(corpus) == before


def test_a_correction_that_stands_again_follows_the_renames_made_since(corpus):
    save(corpus, "u-0", "旅游")
    later = save(corpus, "u-0", "财经")
    save(corpus, "u-1", "旅游")
    corpus.call(classes.move, ["旅游"], "出行", "ann")
    assert revert(corpus, later).now.label == "出行"
    assert corpus.results()["u-0"] == ("出行", "person")


def test_a_record_has_its_labels_over_time_until_it_is_erased(corpus):
    save(corpus, "a-0", "财经")
    (listed,) = corpus.call(review.corrections, Window(5))
    assert (listed.label, listed.earlier, listed.earlier_from) == ("财经", "体育", "source")
    second = save(corpus, "a-0", "健康", "bo")
    (listed,) = corpus.call(review.corrections, Window(5))
    assert (listed.earlier, listed.earlier_from) == ("财经", "correction")
    revert(corpus, second, "cy")
    save(corpus, "a-0", None, "di")
    assert [(e.kind, e.label, e.by) for e in corpus.call(corrections.history, "a-0")] == [
        ("source", "体育", "a.jsonl"),
        ("corrected", "财经", "ann"),
        ("corrected", "健康", "bo"),
        ("undone", "健康", "cy"),
        ("withdrawn", None, "di"),
    ]
    erase(corpus.name, ["a-0"])
    assert corpus.sql("SELECT * FROM revisions") == []


@pytest.mark.parametrize("method", ["learned", "knn", "centroids"])
def test_an_undone_correction_stops_counting_though_the_champion_has_learnt_it(
    corpus, tmp_path, method
):
    corpus.configure(method=method)
    # Rare words make a text easy to learn by heart.
    texts = {name: document("体育", name) + words for name, words in RARE_WORDS.items()}
    rows = [{"id": name, "text": text} for name, text in texts.items()]
    corpus.add("b.jsonl", [rows[0] | {"label": "体育"}, *rows[1:]])
    saves = [save(corpus, "sourced", "财经"), save(corpus, "plain", "健康")]
    saves.append(save(corpus, "novel", "旅游"))
    corpus.retrain()
    corpus.add("c.jsonl", [{"id": "echo", "text": texts["plain"] + "转载"}])
    corpus.classify()
    answered = corpus.results()
    # Only under the default vote does one near copy outvote the other neighbours.
    echoes = {"echo"} if method == "learned" else set()
    source = CorpusSource(corpus.name)
    stamp = source.stamp()
    assert answer(source.load().model, texts["plain"])["label"] == "健康"

    for saved in saves:
        revert(corpus, saved)
    assert answered.keys() - corpus.results().keys() == {"plain", "novel", *echoes}
    assert source.stamp() != stamp
    corpus.call(export_champion, tmp_path / "model")
    served, exported = source.load().model, load(tmp_path / "model")
    assert "旅游" not in served.classes
    for text in texts.values():
        assert answer(served, text)["label"] == answer(served, text + "好")["label"] == "体育"
        assert exported.predict([text])[0].label == "体育"
    corpus.classify()
    results = corpus.results()
    assert results["sourced"] == ("体育", "person")
    assert results["plain"] == results["novel"] == results["echo"] == ("体育", "model")


def test_advice_has_the_true_runner_up_and_a_suspects_neighbours(tickets):
    # The runner-up is the smallest class, and is only in the part that the excerpt lacks.
    rows = labelled("a", 120, classes=["体育", "财经"]) + labelled("h", 15, classes=["健康"])
    sport = "".join(document("体育", seed) for seed in range(7))
    mixed = {"id": "mixed", "text": sport + document("健康", 1) + document("健康", 2)}
    wrong = {"id": "wrong", "text": document("体育", "wrong"), "label": "财经"}
    tickets.add("a.jsonl", [*rows, mixed, wrong])
    hashes = [text_of(tickets, "mixed"), text_of(tickets, "wrong")]
    assert tickets.call(advice.advice, hashes) == {}

    tickets.retrain()
    found = tickets.call(advice.advice, hashes, neighbours=True)
    assert [each.label for each in found[hashes[0]].classes[:2]] == ["体育", "健康"]
    _, model = tickets.call(champions.live_model)
    assert [vars(each) for each in found[hashes[0]].classes] == answer(model, mixed["text"])[
        "classes"
    ]
    neighbours = found[hashes[1]].neighbours
    texts = {row["id"]: row["text"] for row in rows}
    assert [(each.label, each.excerpt) for each in neighbours] == [
        ("体育", texts[each.id]) for each in neighbours
    ]
    assert len(neighbours) == 5


def test_an_undone_class_leaves_a_set_that_the_champion_has_learnt(tickets):
    tickets.configure(label_separator="|")
    text = document("体育", "plain") + RARE_WORDS["plain"]
    tickets.add("a.jsonl", [*labelled("a"), {"id": "plain", "text": text}])
    saved = save(tickets, "plain", label_of(["体育", "健康"]))
    tickets.retrain()
    source = CorpusSource(tickets.name)
    assert sorted(answer(source.load().model, text + "好")["labels"]) == ["体育", "健康"]
    revert(tickets, saved)
    assert answer(source.load().model, text)["labels"] == ["体育"]
