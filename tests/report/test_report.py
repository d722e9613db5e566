import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser
from tests.languages import english

from textknn.knn.metrics import evaluate
from textknn.labels import SET_SEPARATOR, LabelKind, label_of
from textknn.languages import speaking
from textknn.report.writing import report_html, write_report

SCRIPT = "<script>alert(1)</script>\"'><img src=x>"
# 体育: 3 of 4 right, one taken for 财经. 财经: 1 of 2 right, one with no answer.
METRICS = evaluate(
    ["体育", "体育", "体育", "体育", "财经", "财经"],
    ["体育", "体育", "体育", "财经", "财经", None],
    [0.9, 0.9, 0.8, 0.4, 0.7, None],
)


def page(metrics=METRICS, features=None, **options):
    options = {"title": "News", "details": {}} | options
    return LexborHTMLParser(report_html(metrics, features or {}, **options))


def texts(node, selector):
    return [found.text().strip() for found in node.css(selector)]


def example(text, confidence=0.5):
    return {"id": "7", "text": text, "label": "体育", "predicted": None, "confidence": confidence}


def test_the_file_shows_the_worked_figures(tmp_path):
    path = tmp_path / "report.html"
    write_report(path, METRICS, {}, title="新闻", details={"Documents": 12000, "Unset": None})
    report = LexborHTMLParser(path.read_text("utf-8"))
    figures = dict(zip(texts(report, "dt"), texts(report, "dd"), strict=True))
    assert figures["Accuracy"] == "66.7%"
    assert figures["Macro F1"] == "67.9%"  # (6/7 + 1/2) / 2
    assert figures["Documents"] == "12,000"
    assert "Unset" not in figures
    assert texts(report, ".matrix thead th") == ["", "体育", "财经", "no answer"]
    rows = [texts(row, "th, td") for row in report.css(".matrix tbody tr")]
    assert rows == [["体育", "3", "1", ""], ["财经", "", "1", "1"]]


def test_the_report_loads_and_links_nothing():
    report = page(features={"体育": [("比赛", 1.0)]})
    assert report.css("svg.chart circle")
    assert not report.css("script, link, img, iframe, form, [src], [href], [style]")
    assert "url(" not in report.html and "@import" not in report.html


def test_documents_appear_only_when_given_and_confident_mistakes_first():
    assert not page().css(".excerpt")
    examples = [example(f"第{number}篇", number / 1000) for number in (1, 3, 2)]
    shown = texts(page(examples=iter([example("无", None), *examples])), ".excerpt[lang]")
    assert shown == ["第3篇", "第2篇", "第1篇", "无"]


def test_markup_as_a_text_a_label_or_a_word_stays_text():
    report = page(
        evaluate([SCRIPT, "b"], ["b", SCRIPT], [0.5, 0.5]),
        {SCRIPT: [(SCRIPT, 1.0)]},
        title=SCRIPT,
        details={SCRIPT: SCRIPT},
        examples=[example(SCRIPT) | {"id": SCRIPT, "label": SCRIPT}],
    )
    assert not report.css("script, img")
    for place in ("h1", "dd", ".matrix th", ".chip", ".excerpt[lang]"):
        assert SCRIPT in texts(report, place)


@pytest.mark.parametrize("predicted", [["a", "b"], [None, None], ["c", "c"]])
def test_all_right_all_unanswered_and_all_of_an_unseen_class(predicted):
    report = page(evaluate(["a", "b"], predicted, [1.0 if x else None for x in predicted]))
    assert texts(report, ".matrix td[title]") == ["1", "1"]


@given(st.lists(st.tuples(st.sampled_from("abc<"), st.sampled_from([*"abd&", None])), min_size=1))
def test_the_matrix_counts_every_document_once(pairs):
    truth, predicted = zip(*pairs, strict=True)
    report = page(evaluate(truth, predicted, [0.5] * len(pairs)))
    assert sum(map(int, texts(report, ".matrix td[title]"))) == len(pairs)
    assert sum(map(int, texts(report, ".matrix .right"))) == sum(a == b for a, b in pairs)


def test_the_report_needs_no_services():
    code = "import sys, textknn.report.writing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"airflow", "fastapi", "psycopg2", "pyspark"} & set(loaded)


def test_the_examples_show_no_personal_number():
    report = page(examples=[example("请回电13800138000，或打12345。")])
    assert "请回电[PHONE]，或打12345。" in texts(report, ".excerpt")


def test_sets_are_shown_whole_and_by_class():
    both = label_of(["体育", "财经"])
    truth, predicted = [both, both, "体育"], [both, "体育", label_of(["旅游", "财经"])]
    metrics = evaluate(truth, predicted, [0.9] * 3, LabelKind(several=True))
    report = page(metrics, examples=[example("比赛") | {"label": both}])
    figures = dict(zip(texts(report, "dt"), texts(report, "dd"), strict=True))
    assert (figures["Exact sets"], figures["Micro F1"]) == ("33.3%", "60.0%")
    assert "体育 | 财经" in texts(report, "td.label")
    assert SET_SEPARATOR not in report.html
    assert texts(report, ".matrix thead th") == ["", "体育", "财经", "旅游", "no answer"]
    rows = [texts(row, "th, td") for row in report.css(".matrix tbody tr")]
    assert rows == [["体育", "2", "1", "1", ""], ["财经", "", "1", "", "1"]]


def test_levels_have_a_table():
    metrics = evaluate(["a > x", "a > y"], ["a > x", "a"], [0.9] * 2, LabelKind(levels=True))
    (card,) = [card for card in page(metrics).css(".card") if texts(card, "h2") == ["By level"]]
    assert texts(card, "td") == [
        *("1", "2", "100.0%", "100.0%", "100.0%", "100.0%"),
        *("2", "2", "50.0%", "50.0%", "66.7%", "50.0%"),
    ]
    assert "By level" not in texts(page(), "h2")


def test_a_wide_matrix_is_printed_in_panels_that_count_every_document():
    truth = [f"类{number}" for number in range(45)] * 3
    predicted = truth[:90] + truth[7:52]
    report = page(evaluate(truth, predicted, [0.5] * len(truth)))
    panels = report.css(".matrix.on-paper")
    assert [len(panel.css("th[scope=col]")) for panel in panels] == [20, 20, 5]
    assert sum(map(int, texts(report, ".on-paper .right"))) == 90
    assert sum(map(int, texts(report, ".on-paper .wrong"))) == 45
    # A browser prints nothing that is inside a closed `details`.
    assert report.css(".folded table") and not report.css("details table")


@pytest.mark.parametrize("kind", [LabelKind(), LabelKind(several=True, levels=True)])
def test_the_chinese_report_has_no_english(kind):
    truth = [f"甲 > 类{number}" for number in range(125)]
    metrics = evaluate(truth, [None, *truth[:-1]], [0.5] * len(truth), kind)
    with speaking("zh"):
        report = page(
            metrics, {"体育": [("比赛", 1.0)]}, title="新闻", examples=[example("长" * 200)]
        )
    assert texts(report, "h2")[-1] == "分错的文档"
    assert english.in_html(report.html) == []
