"""The alert for held files, with a real Airflow notifier."""

import importlib

import pytest
from tests.fixtures.corpus import export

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
