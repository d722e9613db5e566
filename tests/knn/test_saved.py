import errno
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from tests.fixtures.hotline import METHODS, TEST_TEXTS, TRAIN

import textknn
from textknn.knn import saved
from textknn.knn.saved import DamagedModel, NoModel


@pytest.mark.parametrize("method", METHODS)
def test_a_loaded_model_answers_as_the_trained_one(method, tmp_path):
    trained = textknn.train(TRAIN, model=tmp_path / "model", method=method)
    loaded = textknn.load(tmp_path / "model")
    assert loaded.predict(TEST_TEXTS, explain=True) == trained.predict(TEST_TEXTS, explain=True)


def test_a_model_keeps_its_dictionary_in_a_new_process(tmp_path):
    dictionary = tmp_path / "words.txt"
    dictionary.write_text("充电桩\n", "utf-8")
    trained = textknn.train(TRAIN, model=tmp_path / "model", dictionary=dictionary, method="knn")
    before = trained.predict("充电桩", explain=True)
    assert before.neighbours[0]["words"] == ["充电桩"]
    dictionary.write_text("电桩\n", "utf-8")
    script = "import sys, textknn; print(textknn.load(sys.argv[1]).predict('充电桩', explain=True))"
    after = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model"], text=True)
    assert after.strip() == str(before)


def test_a_folder_with_no_model_says_so(tmp_path):
    (tmp_path / "file").touch()
    for place in (tmp_path, tmp_path / "nowhere", tmp_path / "file"):
        with pytest.raises(NoModel, match=f"There is no model in {place}"):
            textknn.load(place)


DAMAGE = {
    "missing": lambda file, _: file.unlink(),
    "empty": lambda file, _: file.write_bytes(b""),
    "cut short": lambda file, data: file.write_bytes(data[: len(data) // 2]),
    "overwritten": lambda file, data: file.write_bytes(data[:500] + b"\xff" * 9 + data[509:]),
    "bad ending": lambda file, data: file.write_bytes(data[:-10] + b"\x7f" * 8 + data[-2:]),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["model.json", "arrays.npz"])
def test_a_damaged_file_is_named(classifier, tmp_path, name, damage):
    classifier.save(tmp_path)
    file = tmp_path / name
    DAMAGE[damage](file, file.read_bytes())
    with pytest.raises(DamagedModel, match=str(file)) as raised:
        textknn.load(tmp_path)
    assert pickle.loads(pickle.dumps(raised.value)).location == str(file)


def test_a_failed_read_is_never_taken_for_damage(classifier, tmp_path, monkeypatch):
    classifier.save(tmp_path)

    class Failing(io.BytesIO):
        reads_left = 0

        def read(self, size=-1):
            Failing.reads_left -= 1
            if Failing.reads_left < 0:
                raise OSError(errno.EIO, "The disk has gone")
            return super().read(size)

    monkeypatch.setattr(saved, "open_file", lambda file, _: Failing(Path(file).read_bytes()))
    for reads in range(12):
        Failing.reads_left = reads
        with pytest.raises(OSError, match="The disk has gone"):
            textknn.load(tmp_path)


@pytest.mark.parametrize(
    "change", [{"format": 99}, {"metric": {"name": "from the future", "values": {}}}]
)
def test_a_model_from_a_later_release_is_not_called_damaged(classifier, tmp_path, change):
    classifier.save(tmp_path)
    file = tmp_path / "model.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | change))
    with pytest.raises(textknn.InputError, match="Upgrade textknn") as raised:
        textknn.load(tmp_path)
    assert not isinstance(raised.value, DamagedModel)


def test_saving_never_replaces_a_users_files(classifier, tmp_path):
    (tmp_path / "thesis.docx").write_text("mine")
    for place in (tmp_path, tmp_path / "thesis.docx"):
        with pytest.raises(textknn.InputError, match="thesis"):
            classifier.save(place)
    assert (tmp_path / "thesis.docx").read_text() == "mine"


def test_a_failed_training_leaves_the_old_model(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    with pytest.raises(textknn.InputError):
        textknn.train([("路灯坏了", "市政")], model=tmp_path / "model")
    assert textknn.load(tmp_path / "model").classes == classifier.classes
