"""Loading from a folder while a model is saved there, or after the saving process has died."""

import multiprocessing
import os
import shutil

import pytest
from tests.fixtures.hdfs import put
from tests.fixtures.hotline import TEST_TEXTS, TRAIN
from tests.fixtures.released import RELEASED

import textknn
from textknn import atomic, filesystem
from textknn.knn import saved

SAVES = 30


@pytest.fixture(params=["local", pytest.param("hdfs", marks=pytest.mark.slow)])
def folder(request, tmp_path):
    if request.param == "local":
        return str(tmp_path / "model")
    return f"{request.getfixturevalue('hdfs')}/{tmp_path.name}/model"


@pytest.fixture(scope="module")
def other():
    """Its arrays have the same shapes as `classifier`'s, so that a mix of the two would load."""
    labels = sorted({row["label"] for row in TRAIN})
    renamed = {label: f"类{9 - number}" for number, label in enumerate(labels)}
    return textknn.train([row | {"label": renamed[row["label"]]} for row in TRAIN])


def answers(model):
    return [(answer.label, answer.confidence) for answer in map(model.predict, TEST_TEXTS[:5])]


def in_another_process(function, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    return process


def save_in_turn(sources, folder):
    models = [textknn.load(source) for source in sources]
    for number in range(SAVES):
        models[number % 2].save(folder)


def die_before_rename(source, folder, renames):
    def move(staging, target):
        if not renames:
            os._exit(9)
        renames.pop()
        filesystem.move(staging, target)

    atomic.move = move
    textknn.load(source).save(folder)


def test_a_load_during_saves_gives_one_model_or_the_other(classifier, other, folder, tmp_path):
    classifier.save(tmp_path / "a")
    other.save(tmp_path / "b")
    classifier.save(folder)
    whole = [answers(classifier), answers(other)]
    saver = in_another_process(save_in_turn, [tmp_path / "a", tmp_path / "b"], folder)
    try:
        while saver.is_alive():
            assert answers(textknn.load(folder)) in whole
    finally:
        saver.join()
    assert saver.exitcode == 0
    assert answers(textknn.load(folder)) == answers(other)
    assert filesystem.list_folder(folder) == ["arrays.npz", "model.json"]


def test_a_save_between_the_reading_of_the_two_files(classifier, other, folder, monkeypatch):
    def open_after_a_save(location, mode):
        if location.endswith("arrays.npz"):
            other.save(folder)
        return filesystem.open_file(location, mode)

    classifier.save(folder)
    monkeypatch.setattr(saved, "open_file", open_after_a_save)
    assert answers(textknn.load(folder)) == answers(other)


def test_a_read_that_fails_as_its_file_is_replaced_is_repeated(
    classifier, other, folder, monkeypatch
):
    def fail_once(location, mode):
        monkeypatch.undo()
        other.save(folder)
        raise OSError("The file's blocks are gone")

    classifier.save(folder)
    monkeypatch.setattr(saved, "open_file", fail_once)
    assert answers(textknn.load(folder)) == answers(other)


@pytest.mark.parametrize("renames", [0, 1])
def test_a_process_that_dies_in_mid_save_leaves_a_whole_model(other, folder, tmp_path, renames):
    for file in (RELEASED / "models/learned").iterdir():
        put(f"{folder}/{file.name}", file.read_bytes())
    old = textknn.load(folder)
    other.save(tmp_path / "new")
    saver = in_another_process(die_before_rename, tmp_path / "new", folder, [True] * renames)
    saver.join()
    assert saver.exitcode == 9
    assert answers(textknn.load(folder)) == answers(other if renames else old)
    old.save(folder)
    assert answers(textknn.load(folder)) == answers(old)


def test_a_copy_of_the_two_files_is_a_model(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    shutil.copytree(tmp_path / "model", tmp_path / "copy")
    assert answers(textknn.load(tmp_path / "copy")) == answers(classifier)
