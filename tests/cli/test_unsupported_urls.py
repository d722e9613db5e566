"""Wherever a command takes a location, an object store's URL gets a message and no traceback."""

import signal

import pytest
from click.testing import CliRunner

from textknn.cli import textknn
from textknn.demo import CORPUS
from textknn.errors import InputError

URL = "oss://bucket/工单.csv"


@pytest.mark.parametrize(
    "command",
    [
        "inspect {url}",
        "train {url} --model {folder}/new",
        "train {demo} --model {url}",
        "classify {demo} --model {url} --out {folder}/out.csv",
        "classify {demo} --model {folder}/model --out {url}",
        "evaluate {demo} --model {folder}/model --report {url}",
        "corpus add tickets {url}",
        "run {url} --corpus tickets",
    ],
)
def test_the_message_names_the_url_and_the_cause(command, classifier, tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTKNN_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    # `run` would take over the signals of the process that runs the tests.
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    classifier.save(tmp_path / "model")
    arguments = [word.format(url=URL, demo=CORPUS, folder=tmp_path) for word in command.split()]
    with pytest.raises(InputError, match=f"{URL}.*: oss:// is not supported"):
        CliRunner().invoke(textknn, arguments, catch_exceptions=False)
