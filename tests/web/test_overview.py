"""The Overview of corpora that need attention, and what the pages show of personal numbers."""

import pytest
from tests.fixtures.records import labelled
from tests.web.reading import texts

from textknn.settings.corpus import corpus_file
from textknn.stages import failure

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

SCRIPT = "<img src=x onerror=alert(1)>"


def test_the_overview_follows_a_corpus_from_no_data_to_its_removal(users, visited):
    def badges():
        page = users.viewer.page("visited/")
        (row,) = (row for row in page.css("#corpora tr") if row.css("b"))
        return texts(row, "td:last-child .badge")

    assert badges() == ["No data yet"]
    for tab in ("model", "try", "words", "review"):
        assert users.viewer.page(f"visited/{tab}").css(".empty h2")

    visited.add("a.jsonl", labelled("a"))
    visited.retrain(force=True, method="knn")
    assert badges() == []
    applied = 'promote on, force on, method = "knn"'
    assert texts(users.viewer.page("visited/"), "#runs .applied") == [applied]
    assert applied in texts(users.viewer.page("visited/model"), "dd")

    visited.add(f"{SCRIPT}.jsonl", [{"编号": "x", "备注": 1}])
    failure.record("visited", "classify", "noon", f"it met {SCRIPT}")
    assert badges() == ["Classification failed", "1 held file"]
    page = users.viewer.page("visited/")
    assert not page.css("img")
    assert texts(page, "#attention td a") == [f"{SCRIPT}.jsonl"]

    corpus_file("visited").write_text("source = ")
    assert badges()[0] == "Broken file"
    corpus_file("visited").unlink()
    assert badges()[0] == "Removed"


def test_drift_names_the_model_and_the_batch(users, stored):
    (sources,) = texts(users.viewer.page("news/"), "#sources")
    assert sources.startswith(f"Model {stored.second} answered 45, in batch 1 of ")


def test_try_it_shows_no_personal_number_even_one_cut_off_by_an_excerpts_end(users, visited):
    # Masked, the many numbers shrink until the excerpt's end comes into view.
    numbers = "，".join(["11010519491231002X"] * 10)
    rows = [
        {**row, "text": f"{row['text']}{numbers}".ljust(290, "啊") + "，电13800138000"}
        for row in labelled("a")
    ]
    visited.add("a.jsonl", rows)
    visited.retrain()
    page = users.viewer.submit("visited/try", text="球队冠军，电话139 1234 5678")
    assert "".join(texts(page, "#segmentation .chip")) == "球队冠军，电话[PHONE]"
    excerpts = texts(page, "#neighbours [lang=zh].excerpt")
    assert excerpts
    for excerpt in excerpts:
        assert "[ID]" in excerpt
        assert "19491231" not in excerpt
        assert excerpt.endswith("，电…")
