"""The alerts for held files and for a fall in live accuracy, with a real Airflow notifier."""

import importlib

import pytest
from tests.fixtures.corpus import export
from tests.fixtures.records import labelled

from textknn.settings.corpus import save_corpus
from textknn.stages import ingest

pytestmark = [pytest.mark.airflow, pytest.mark.postgres]

NOTIFIER = """
from airflow.sdk import BaseNotifier

class Mail(BaseNotifier):
    template_fields = ("text",)
    text = "{{ exception }}"

    def notify(self, context):
        if server_is_down:
            raise ConnectionError("no mail server")
        sent.append(self.text)

mail, sent, server_is_down = Mail(), [], False
"""


def test_a_file_is_named_in_one_alert_that_got_through(postgres, demo_rows, tmp_path, monkeypatch):
    (tmp_path / "site_mail.py").write_text(NOTIFIER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TEXTKNN_ON_FAILURE", "site_mail.mail")
    site_mail = importlib.import_module("site_mail")
    from textknn.services import alerts

    source = export(tmp_path / "source/all.jsonl", demo_rows)
    save_corpus("news", {"source": source, "settle_seconds": 0})
    ingest.run("news")

    def hold(name):
        (source / name).write_text(f"姓名,部门\n{name},供水科\n", "utf-8")
        (held,) = ingest.run("news")["held_now"]
        return f"Held back from news: {name}: {held['reason']}"

    first = hold("staff.csv")
    for is_down in (True, False, False):
        site_mail.server_is_down = is_down
        alerts.notify_of_held_files("news", {})
    assert site_mail.sent == [first]

    second = hold("rota.csv")
    alerts.notify_of_held_files("news", {})
    assert site_mail.sent == [first, second]


def test_a_fall_in_live_accuracy_is_told_once(tickets, tmp_path, monkeypatch):
    (tmp_path / "fall_mail.py").write_text(NOTIFIER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("TEXTKNN_ON_FAILURE", "fall_mail.mail")
    fall_mail = importlib.import_module("fall_mail")
    from textknn.services import alerts

    good, bad = labelled("g", 60, date="2026-02-02"), labelled("b", 60, date="2026-02-03")
    tickets.write("a.jsonl", labelled("a", date="2026-02-01"))
    tickets.add("u.jsonl", [row | {"label": None} for row in good + bad])
    tickets.retrain()
    tickets.classify()
    tickets.add("u.jsonl", good + [row | {"label": "体育"} for row in bad], day=2)
    alerts.notify_of_accuracy_fall("tickets", {})
    assert fall_mail.sent == []

    tickets.configure(alert_on_accuracy_fall=True)
    for is_down in (True, False, False):
        fall_mail.server_is_down = is_down
        alerts.notify_of_accuracy_fall("tickets", {})
    assert fall_mail.sent == [
        "The live accuracy of tickets has fallen: 33.33% of 60 answers for 2026-02-03, "
        "down from 100.00% of 60 answers for 2026-02-02"
    ]
