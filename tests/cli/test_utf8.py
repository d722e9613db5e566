"""What a terminal that is set to GBK sends: a text is refused, and a file's name is used."""

import os
import shutil
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from textknn.cli import textknn
from textknn.demo import CORPUS

GBK = os.fsdecode("工单".encode("gbk"))


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("discover a.csv --why {}", "--why"),
        ("train a.csv --model m --text-column {}", "--text-column"),
        ("train a.csv --model m --drop-lines {}", "--drop-lines"),
        ("inspect postgresql://ann:secret@db/{} --table t", "SOURCE"),
        ("erase --corpus c --text {}", "--text"),
        ("status --corpus {}", "--corpus"),
        ("words add --corpus c 路灯 {}", "WORD"),
        ("classes rename --corpus c 供水 {}", "NEW"),
        ("review correct --corpus c 24 {}", "LABEL"),
        ("files withdraw --corpus c {}", "FILE"),
    ],
)
def test_a_text_is_refused_by_name_before_any_work(command, named):
    result = CliRunner().invoke(textknn, command.format(GBK).split(), catch_exceptions=False)
    *_, error = result.output.splitlines()
    assert result.exit_code == click.UsageError.exit_code
    assert named in error and "is not UTF-8" in error and "secret" not in error


def test_a_path_is_read_written_and_printed(classifier, tmp_path):
    shutil.copy(CORPUS, tmp_path / f"{GBK}.csv")
    classifier.save(tmp_path / GBK)
    arguments = ["evaluate", f"{GBK}.csv", "--model", GBK, "--report", f"{GBK}.html"]
    # As in a locale such as zh_CN.UTF-8, which the machine may not have.
    variables = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}
    command = [sys.executable, "-m", "textknn", *arguments]
    printed = subprocess.check_output(command, cwd=tmp_path, env=variables)
    assert "工单.html".encode("gbk") in printed
    assert "\ufffd\ufffd\ufffd\ufffd.csv" in (tmp_path / f"{GBK}.html").read_text("utf-8")
