"""A corpus with an encoder encodes each text once."""

import shutil

import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.lake import checked, lake_files, stage_folder
from tests.fixtures.records import labelled, unlabelled

from textknn import filesystem, stored_vectors
from textknn.encoder import Encoder, network
from textknn.engine import open_engine
from textknn.erasure.records import erase
from textknn.errors import InputError
from textknn.knn.saved import load_model
from textknn.pipeline import encoding
from textknn.store import review, text_folders, texts, vectors
from textknn.store.vectors import StoredVectors

pytestmark = [pytest.mark.slow, pytest.mark.postgres]


@pytest.fixture
def encoded_texts(monkeypatch):
    """Every text that this process gives to an encoder from now on."""
    seen, encode = [], Encoder.encode

    def watched(encoder, texts, **options):
        seen.extend(texts.to_pylist())
        return encode(encoder, texts, **options)

    monkeypatch.setattr(Encoder, "encode", watched)
    return seen


def all_with_vectors(corpus, encoder):
    """Each of a corpus's texts beside its vector."""
    stored, folders = corpus.call(lambda _, stored: stored), corpus.call(texts.folders)
    hashes = corpus.call(text_folders.stored_hashes)
    with open_engine("local") as engine:
        dataset = engine.read(folders, text_folders.BODIES)
        return stored_vectors.with_vectors(engine, stored, encoder, dataset, hashes).collect()


def stored_hashes(corpus, encoder):
    return set(corpus.call(lambda _, stored: StoredVectors(stored, encoder)).hashes.tolist())


def test_on_hdfs_an_interrupted_encoding_goes_on_where_it_stopped(
    tickets, tiny_encoder, encoded_texts, hdfs, monkeypatch
):
    monkeypatch.setenv("TEXTKNN_LAKE", f"{hdfs}/vectors")
    encoder, rows = Encoder.of(str(tiny_encoder)), labelled("a", 90)
    tickets.add("a.jsonl", rows)
    tickets.call(lambda db, _: vectors.note_encoder(db, tickets.start(), encoder))
    move = filesystem.move

    def move_only_once(source, target):
        if stored_hashes(tickets, encoder):
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("textknn.atomic.move", move_only_once)
        all_with_vectors(tickets, encoder)
    encoded_texts.clear()
    table = all_with_vectors(tickets, encoder)
    assert len(encoded_texts) == len(rows) - encoding.FEWEST_IN_A_ROUND
    assert table["vector"].null_count == 0
    assert np.allclose(encoder.vectors_of(table), encoder.encode(table["text"]), atol=2e-3)

    erase("tickets", ["a-0"])
    assert stored_hashes(tickets, encoder) == set(tickets.call(text_folders.stored_hashes).tolist())
    assert len(stored_hashes(tickets, encoder)) == len(rows) - 1
    assert checked()["ok"]


def test_a_night_encodes_only_what_is_new(new_corpus, tiny_encoder, encoded_texts, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "tiny")
    corpus = new_corpus("tickets", encoder=str(folder), keep_versions=1)
    encoder = Encoder.of(str(folder))
    corpus.add("a.jsonl", [*labelled("a", 60), *unlabelled("u", 6, classes=["旅游"])])
    first = corpus.retrain()
    corpus.classify()
    assert load_model(stage_folder(corpus, first, "build")).encoder == encoder
    assert len(encoded_texts) >= 60

    corpus.call(review.correct, {corpus.call(review.hashes_of, ["u-0"])["u-0"]: "旅游"}, "ann")
    corpus.add("b.jsonl", [*labelled("b", 9), *unlabelled("v", 3)], day=2)
    corpus.classify(relabel=True)
    corpus.retrain(day=2)
    assert len(set(encoded_texts)) == len(encoded_texts)
    assert len(stored_hashes(corpus, encoder)) == len(encoded_texts)

    (erased,) = corpus.call(review.hashes_of, ["a-0"]).values()
    stored = corpus.call(lambda _, stored: StoredVectors(stored, encoder))
    (vector,) = stored.attach(pa.table({"text_hash": [erased]}), np.array([erased]))["vector"]
    erase("tickets", ["a-0"])
    assert not any(vector.as_py() in content for content in lake_files(corpus).values())
    for folder_of_model in corpus.lake.glob("v1/*/runs/*/build-*"):
        model = load_model(folder_of_model)
        with_vectors = model.voter.index.ids.take(model.second_opinion.meaning.documents)
        assert {"a-0", "a-1", ""} & set(with_vectors.to_pylist()) == {"a-1"}
    assert checked()["ok"]

    # With its encoder gone the champion cannot answer, and must not block one that can.
    shutil.rmtree(folder)
    network._load_once.cache_clear()
    corpus.add("c.jsonl", unlabelled("w", 3, classes=["旅游"]), day=3)
    with pytest.raises(InputError, match="encoder is missing"):
        corpus.classify()
    corpus.configure(encoder=None)
    corpus.add("d.jsonl", labelled("d", 30), day=3)
    assert corpus.retrain(day=3) == corpus.champion()
    corpus.classify()
