import json

from click.testing import CliRunner
from tests.readers.samples import delimited, save

from textknn.cli.reading import inspect
from textknn.demo import CORPUS
from textknn.errors import InputError


def run(*arguments):
    return CliRunner().invoke(inspect, list(map(str, arguments)))


def test_a_dry_run_shows_the_mapping_and_counts_and_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTKNN_HOME", str(tmp_path / "home"))
    source = save(tmp_path, {"a.csv": delimited(header=("内容", "类别")) + ",甲\n还没有分类,\n"})
    shown = run(source).stdout
    assert "a.csv: text = 内容, label = 类别, id = (none), date = (none)" in shown
    assert "Read 32: 30 kept, 0 duplicate, 0 conflicting, 1 unlabelled, 1 set aside." in shown
    assert "a.csv, row 32: empty text" in shown
    assert list(tmp_path.iterdir()) == [source]


def test_items_set_aside_are_listed_even_when_the_source_is_refused(tmp_path):
    source = save(tmp_path, {"a.csv": "text,label\n路灯,甲\n,甲\n,乙\n"})
    result = run(source, "--set-aside", tmp_path / "aside.json")
    assert isinstance(result.exception, InputError)
    assert [item["row"] for item in json.loads((tmp_path / "aside.json").read_text())] == [3, 4]


def test_the_demo_corpus_is_clean_and_balanced():
    result = json.loads(run(CORPUS, "--json").stdout)
    assert (result["read"], result["kept"]) == (240, 240)
    assert list(result["classes"].values()) == [40] * 6
