"""A corpus with an encoder encodes each text once."""

import numpy as np
import pytest
from tests.fixtures.lake import checked
from tests.fixtures.records import labelled

from textknn import filesystem, stored_vectors
from textknn.encoder import Encoder
from textknn.engine import open_engine
from textknn.erasure.records import erase
from textknn.pipeline import encoding
from textknn.store import text_folders, texts, vectors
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
