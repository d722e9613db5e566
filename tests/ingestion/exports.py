"""A hotline's CSV exports, and what the tests of ingest ask about them."""

import csv
import json

from click.testing import CliRunner
from tests.fixtures.records import labelled

from textknn.cli import textknn as command


def cli(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).output


def export(corpus, name, rows):
    path = corpus.source / name
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def numbered(rows, first=1):
    return [{**row, "id": str(number)} for number, row in enumerate(rows, first)]


def live(corpus):
    rows = corpus.sql("SELECT id, excerpt, label FROM live_records JOIN texts USING (text_hash)")
    return {key: (text, label) for key, text, label in rows}


def expected(*exports):
    return {row["id"]: (row["text"], row.get("label")) for rows in exports for row in rows}


def held():
    return {
        row["file"]: row["reason"] for row in json.loads(cli("files", "list", "--held", "--json"))
    }


NOVEMBER = numbered(labelled("nov", 30, date="2026-02-01"))
DECEMBER = numbered(labelled("dec", 30, date="2026-03-01"))
