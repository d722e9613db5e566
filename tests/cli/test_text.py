import csv

import jieba
import pytest
from click.testing import CliRunner
from tests.newwords.samples import FILLERS, sentences

import textknn
from textknn.cli import textknn as command
from textknn.errors import InputError


def run(*arguments, **options):
    result = CliRunner().invoke(
        command, list(map(str, arguments)), catch_exceptions=False, **options
    )
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def source(tmp_path):
    file = tmp_path / "texts.csv"
    file.write_text("\n".join(["text", *sentences("常峙节", 20), *sentences("电视", 20)]), "utf-8")
    return file


def test_discover_writes_a_dictionary_that_jieba_and_segment_use(source, tmp_path):
    out = tmp_path / "words.txt"
    assert "Wrote 1 words and" in run("discover", source, "--out", out)
    assert run("discover", source) == out.read_text("utf-8")
    tokenizer = jieba.Tokenizer()
    tokenizer.load_userdict(str(out))
    assert tokenizer.lcut("常峙节来了") == ["常峙节", "来", "了"]
    assert run("segment", "-", "--dictionary", out, input="常峙节来了") == "常峙节 来 了\n"


def test_a_base_dictionary_replaces_jiebas(source, tmp_path):
    base = tmp_path / "base.txt"
    base.write_text("".join(f"{word} 100 n\n" for word in [*FILLERS, "常峙节"]), "utf-8")
    assert run("discover", source, "--base-dictionary", base).split()[::2] == ["电视"]


def test_details_and_why(source, tmp_path):
    details = tmp_path / "details.csv"
    answer = run("discover", source, "--details", details, "--why", "峙节")
    assert answer.startswith("峙节: dropped by the rule 'fragment'")
    (row,) = csv.DictReader(details.read_text("utf-8-sig").splitlines())
    assert (row["word"], row["count"], row["contexts"].count("常峙节")) == ("常峙节", "20", 3)


def test_discover_does_not_overwrite_its_source(source):
    before = source.read_bytes()
    with pytest.raises(InputError, match="overwritten"):
        run("discover", source, "--out", source)
    assert source.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_segment_only_adds_spaces(tmp_path, encoding):
    file = tmp_path / "lines.txt"
    file.write_bytes("我们喜欢ＧＤＰ和iPhone  15。\r\n\r\n\t臺灣经济".encode(encoding))
    assert run("segment", file) == "我们 喜欢 Ｇ Ｄ Ｐ 和 iPhone  15 。\n\n\t臺 灣 经济\n"


@pytest.mark.parametrize(("saved", "named"), [("gb18030", "gb2312"), ("utf-8-sig", "utf-8")])
def test_segment_reads_a_named_encoding_as_the_readers_do(tmp_path, saved, named):
    file = tmp_path / "lines.txt"
    file.write_bytes("朱镕基说".encode(saved))
    assert run("segment", file, "--encoding", named) == "朱镕基 说\n"


def test_the_python_api_takes_one_text_or_many():
    assert textknn.segment("常峙节来了", ["常峙节"]) == ["常峙节", "来", "了"]
    assert textknn.segment(["", "今天下雨"]) == [[], ["今天", "下雨"]]
    with pytest.raises(InputError, match="Text 1"):
        textknn.segment(["你好", None])
    with pytest.raises(InputError, match="no such setting"):
        textknn.discover(["你好"], topp=3)
