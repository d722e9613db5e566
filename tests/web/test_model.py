"""Versions, the target precision and live accuracy."""

import pytest
from tests.fixtures.records import labelled, unlabelled
from tests.web.reading import click_twice, figures, form_of, texts

from textknn.store import retention

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]


def test_any_stored_version_is_made_live_and_resuming_is_logged(users, visited):
    visited.add("a.jsonl", labelled("a"))
    pruned, first, last = (visited.retrain(force=True) for _ in range(3))
    visited.call(lambda db, _: retention.discard(db, [pruned]))

    def click(button):
        return click_twice(users.editor, form_of(users.editor.page("visited/model"), button))

    assert all(notice.startswith(f"Model {first} is live") for notice in click("Roll back"))
    assert visited.champion() == first
    page = users.editor.page("visited/model")
    assert not page.css(".notice")
    assert [each.attributes["value"] for each in page.css("[name=to]")] == [str(last)]

    click("Make live")
    click("Resume promotion")
    assert visited.sql("SELECT run_id, held FROM champions WHERE corpus = 'visited'") == [
        (last, False)
    ]
    page = users.viewer.page("visited/model")
    assert texts(page, "#log .badge")[:4] == ["Resumed", "Rollback", "Rollback", "Promoted"]
    assert texts(page, "#log td:last-child")[:4] == ["editor"] * 3 + ["the gate"]


def test_the_threshold_is_found_for_any_target(users, stored):
    page = users.viewer.page("news/model", version=stored.second, target=70)
    shown = figures(page.css_first("#precision"))
    [[least, right]] = stored.sql(
        "SELECT min(confidence), avg((label = predicted)::int) FROM held_out_predictions "
        f"WHERE run_id = {stored.second}"
    )
    # Nearly every answer is right, so all of them are given.
    assert shown == {
        "Least confidence": f"{least:.4g}",
        "Answered": "100.0%",
        "Precision": f"{right:.1%}",
    }
    assert texts(page, "#precision code") == ["textknn corpus set --target-precision 0.7 news"]
    assert users.viewer.get("news/model", params={"target": 100}).status_code == 400


def test_live_accuracy_is_shown_by_day_class_and_model(users, visited):
    visited.add("a.jsonl", labelled("a"))
    version = visited.retrain()
    assert users.viewer.page("visited/accuracy").css(".empty")
    days = {"u": "2026-02-01", "v": "2026-02-02"}
    visited.add("b.jsonl", [row for id in days for row in unlabelled(id, 6, date=days[id])])
    visited.classify()
    # Of two records a class a day, one on sport turns out to be on finance.
    closed = [row for id in days for row in labelled(id, 6, date=days[id])]
    closed[0]["label"] = "财经"
    visited.add("c.jsonl", closed)

    page = users.viewer.page("visited/accuracy")

    def rows(card):
        return [texts(row, "td") for row in page.css(f"{card} tr:has(td)")]

    assert rows("#by-day") == [
        ["2026-02-02", "6", "6", "6", "100.0%"],
        ["2026-02-01", "6", "6", "5", "83.3%"],
    ]
    assert rows("#by-model") == [[f"Model {version}", "12", "12", "11", "91.7%"]]
    assert rows("#by-class")[0] == ["财经", "5", "5", "4", "80.0%"]
    last_day = users.viewer.page("visited/accuracy", days=1)
    assert figures(last_day.css_first("#total"))["Accuracy"] == "100.0%"
    visited.configure(target_precision=0.7)
    overview = users.viewer.page("visited/")
    assert figures(overview)["Live accuracy"] == "91.7%"
    assert "70% is reached" in overview.css_first("#threshold").text()
