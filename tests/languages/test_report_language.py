"""The language of a report that is written to a file."""

from pathlib import Path

import pytest
from tests.fixtures.commands import command
from tests.fixtures.corpus import export
from tests.fixtures.records import labelled
from tests.languages import english

import textknn


def test_evaluate_takes_the_language_from_its_flag_or_the_site(tmp_path, monkeypatch):
    source, model = export(tmp_path / "新闻/a.jsonl", labelled("a", 30)), tmp_path / "model"
    textknn.train(source, discover=False).save(model)

    def report(*flags):
        command("evaluate", source, "--model", model, "--report", tmp_path / "out.html", *flags)
        return (tmp_path / "out.html").read_text("utf-8")

    assert "Confusion matrix" in report()
    chinese = report("--report-language", "zh", "--target-precision", "0.9")
    assert english.in_html(chinese, ["learned"]) == []
    monkeypatch.setenv("TEXTKNN_REPORT_LANGUAGE", "zh")
    assert "混淆矩阵" in report()
    assert "Confusion matrix" in report("--report-language", "en")


@pytest.mark.postgres
def test_a_retraining_writes_its_report_in_the_sites_language(tickets, monkeypatch):
    from textknn.stages import report

    monkeypatch.setenv("TEXTKNN_REPORT_LANGUAGE", "zh")
    tickets.add("a.jsonl", labelled("a"))
    version = tickets.retrain()
    html = Path(report.run(version)).read_text("utf-8")
    assert "首个模型" in html
    assert english.in_html(html, ["tickets", "learned"]) == []
    assert tickets.decision(version) == ("promoted", "the first model")
