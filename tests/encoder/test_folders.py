"""An encoder in a folder: its vectors, and what is said when it is not what it should be."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.json
import pytest
from tests.fixtures.encoders import DIMENSIONS, TOKEN_LIMIT, write_encoder
from tests.fixtures.hotline import TEST, TEST_TEXTS, TRAIN

import textknn
from textknn.encoder import Encoder, network
from textknn.encoder.vectors import to_column
from textknn.engine import open_engine
from textknn.errors import InputError
from textknn.pipeline.encoding import encoded
from textknn.settings.training import AnswerSettings
from textknn.text.cleaning import clean

pytestmark = pytest.mark.slow

TEXTS = ["路灯不亮", "小区停水三天了，没有人来修。" * 9, "", "路灯不亮"]


def close(ours, theirs):
    """Equal but for the last digit of a float16."""
    return np.allclose(ours, theirs, rtol=2e-3, atol=1e-4)


def token_vectors(folder, text):
    """What transformers itself gives for one text."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    tokens = tokenizer(text, truncation=True, max_length=TOKEN_LIMIT, return_tensors="pt")
    return model(**tokens).last_hidden_state[0].detach().numpy()


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "mine")


def test_a_plain_model_gives_the_mean_of_its_tokens_and_prints_nothing(folder, capfd):
    encoder = Encoder.of(str(folder))
    rows = encoder.encode(pa.array(TEXTS))
    assert capfd.readouterr() == ("", "")
    assert (encoder.dimensions, encoder.most_tokens) == (DIMENSIONS, TOKEN_LIMIT)
    assert rows.dtype == np.float32
    assert close(rows, [token_vectors(folder, text).mean(axis=0) for text in TEXTS])
    assert Encoder(**json.loads(json.dumps(asdict(encoder)))) == pickle.loads(pickle.dumps(encoder))


def test_a_models_own_pooling_is_used(folder, tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(str(folder)).save(str(tmp_path / "first"), create_model_card=False)
    pooling = tmp_path / "first/1_Pooling/config.json"
    pooling.write_text(json.dumps(json.loads(pooling.read_text()) | {"pooling_mode": "cls"}))
    rows = Encoder.of(str(tmp_path / "first")).encode(pa.array(TEXTS))
    assert close(rows, [token_vectors(folder, text)[0] for text in TEXTS])


def test_threads_share_one_network(folder):
    encoder = Encoder.of(str(folder))
    parts = [pa.array(TEST_TEXTS[start::6]) for start in range(6)]
    expected = [encoder.encode(part) for part in parts]
    network._load_once.cache_clear()
    with ThreadPoolExecutor(6) as pool:
        assert all(map(np.array_equal, pool.map(encoder.encode, parts), expected))
    assert network._load_once.cache_info().misses == 1


def test_only_the_rows_that_have_no_vector_are_encoded(tiny_encoder):
    encoder = Encoder.of(str(tiny_encoder))
    texts = pa.array(f"{text}{'好' * n}" for n in range(2) for text in TEST_TEXTS)
    expected = encoder.encode(texts)
    expected[5] = 1
    given = pa.array([None] * 5 + to_column(expected[5:6]).to_pylist() + [None] * (len(texts) - 6))
    table = pa.table({"text_hash": -np.arange(len(texts)), "text": texts, "vector": given})
    with open_engine("local") as engine:
        complete = encoded(engine, table, encoder)
    assert complete["vector"].null_count == 0
    assert close(encoder.vectors_of(complete), expected)
    assert close(encoder.vectors_of(table), expected)


@pytest.mark.spark
def test_both_engines_train_and_classify_alike(tiny_encoder, tmp_path):
    answers = {}
    for engine in "local", "spark":
        textknn.train(TRAIN, encoder=str(tiny_encoder), engine=engine).save(tmp_path / engine)
        classifier = textknn.load(tmp_path / engine)
        classifier.classify(TEST, tmp_path / f"{engine}.jsonl", engine=engine)
        answers[engine] = pyarrow.json.read_json(tmp_path / f"{engine}.jsonl")
    assert classifier.model.wants_encoder(pa.array(TEST_TEXTS)).any()
    alone = classifier.model.answer(clean(pa.array(TEST_TEXTS)), AnswerSettings())
    for table in answers.values():
        assert table["label"].to_pylist() == alone["label"].to_pylist()
        assert np.allclose(table["confidence"], alone["confidence"], atol=0.01)


def test_a_moved_folder_is_found_in_the_home_folder_and_another_is_refused(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("TEXTKNN_HOME", str(tmp_path / "home"))
    encoder = Encoder.of(str(folder))
    expected = encoder.encode(pa.array(TEXTS))
    network._load_once.cache_clear()
    link = tmp_path / "home/encoders/mine"

    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match=f"is missing from {folder}.* link it to {link}"):
        encoder.load()
    write_encoder(folder, seed=1)
    with pytest.raises(InputError, match="is not the one that the model was trained with"):
        encoder.load()
    assert "files have changed" in encoder.problem()

    link.parent.mkdir(parents=True)
    link.symlink_to(moved)
    (moved / ".DS_Store").touch()
    assert encoder.problem() is None
    assert np.array_equal(encoder.encode(pa.array(TEXTS)), expected)
    assert Encoder.of(str(moved)).key == encoder.key != Encoder.of(str(folder)).key


def reconfigure(folder, **values):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | values))


def ask_for_its_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    own_classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    reconfigure(folder, model_type="own", auto_map=own_classes)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "is not a folder that exists"),
        (lambda folder: (folder / "config.json").unlink(), "holds no encoder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "cannot be loaded"),
        (lambda folder: (folder / "model.safetensors").write_text("version"), "cannot be loaded"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "cannot be loaded"),
        (lambda folder: reconfigure(folder, num_hidden_layers=2), "lack weights, such as encoder"),
        (ask_for_its_own_code, "cannot be loaded"),
    ],
)
def test_a_folder_that_is_of_no_use_is_refused(folder, spoil, message):
    spoil(folder)
    with pytest.raises(InputError, match=message):
        Encoder.of(str(folder))
    assert not (folder / "ran").exists()
