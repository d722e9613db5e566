"""A table or query in a real Postgres, as the source of a command and of a corpus."""

import json
from contextlib import closing
from urllib.parse import urlsplit

import psycopg2
import pytest
from psycopg2.extras import execute_values
from tests.fixtures.postgres import execute, new_database
from tests.fixtures.records import labelled
from tests.ingestion.exports import cli, held, live

import textknn
from textknn.errors import InputError
from textknn.ingestion import publishing
from textknn.installation import foreground
from textknn.settings.corpus import corpus_file, load_corpus
from textknn.settings.databases import password_file, without_password
from textknn.stages import ingest
from textknn.store import source_tables

pytestmark = pytest.mark.postgres

ROWS = [{**row, "id": number} for number, row in enumerate(labelled("db", 60), 1)]
INSERT = "INSERT INTO orders (id, text, label, updated) VALUES %s"


class Hotline:
    """The user's own database. `updated` is a column that only grows."""

    def __init__(self, url):
        self.url, self.password = url, urlsplit(url).password
        self.run("CREATE TABLE orders (id integer, text text, label text, updated timestamptz)")

    def run(self, *statements):
        return execute(self.url, *statements)

    def insert(self, rows, day, connection=None):
        """Commits, unless it is given a connection."""
        values = [(r["id"], r["text"], r["label"], day and f"2026-03-{day:02}") for r in rows]
        if connection:
            execute_values(connection.cursor(), INSERT, values)
            return
        with closing(psycopg2.connect(self.url)) as own, own:
            self.insert(rows, day, own)

    def relabel(self, id, label, day):
        self.run(f"UPDATE orders SET label = '{label}', updated = '2026-03-{day}' WHERE id = {id}")

    def records(self):
        return {
            str(id): tuple(rest) for id, *rest in self.run("SELECT id, text, label FROM orders")
        }


@pytest.fixture
def hotline(postgres_server):
    return Hotline(new_database(postgres_server))


@pytest.fixture
def orders(tickets, hotline):
    tickets.configure(
        source=hotline.url, table="orders", increment_column="updated", date_column="none"
    )
    return tickets


def answers(file):
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    return [(row["id"], row["label"], row["confidence"]) for row in rows]


def test_a_table_gives_the_answers_of_the_same_rows_in_a_file(hotline, tmp_path, monkeypatch):
    monkeypatch.setattr(source_tables, "ROWS_PER_FETCH", 7)
    monkeypatch.chdir(tmp_path)
    hotline.insert(ROWS, 1)
    hotline.run('CREATE SCHEMA "热线"', 'CREATE VIEW "热线"."My ""t""; x.y" AS TABLE orders')
    file = tmp_path / "rows.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    textknn.train(file).classify(file, "expected.jsonl")

    printed = cli("train", hotline.url, "--table", '热线."My ""t""; x.y"', "--model", "model")
    query = "SELECT * FROM orders WHERE text LIKE '%' ORDER BY id;"
    printed += cli(
        "classify", hotline.url, "--query", query, "--model", "model", "--out", "a.jsonl"
    )
    assert answers(tmp_path / "a.jsonl") == answers(tmp_path / "expected.jsonl")

    url = f"{without_password(hotline.url)}?password={hotline.password}"
    printed += cli("evaluate", url, "--table", "orders", "--model", "model", "--report", "a.html")
    printed += cli("inspect", url, "--table", "orders", "--json")
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert hotline.password.encode() not in stored + printed.encode()


def test_arrays_are_sets_and_libpq_finds_the_password(hotline, tmp_path, monkeypatch):
    hotline.insert(ROWS[:3], 1)
    url, query = without_password(hotline.url), "SELECT text, ARRAY[label, '甲'] labels FROM orders"
    monkeypatch.setenv("PGPASSWORD", hotline.password)
    assert json.loads(cli("inspect", url, "--query", query, "--json"))["classes"]["甲"] == 3
    monkeypatch.delenv("PGPASSWORD")
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    (tmp_path / "pgpass").touch(0o600)
    (tmp_path / "pgpass").write_text(f"*:*:*:*:{hotline.password}\n")
    assert "several labels to a text" in cli("inspect", url, "--query", query)


def test_errors_name_the_cause_and_never_the_password(hotline):
    hotline.run("CREATE SEQUENCE counter")
    wrong = hotline.url.replace(hotline.password, f"{hotline.password}0")
    unescaped = hotline.url.replace(hotline.password, f"a/@{hotline.password}")
    for url, settings, kind, cause in [
        (hotline.url, {}, InputError, "either --table or --query"),
        (hotline.url, {"table": "orders"}, InputError, "orders has no documents"),
        (hotline.url, {"table": "Orders"}, InputError, '"Orders" does not exist'),
        (hotline.url, {"query": "SELECT nextval('counter')"}, InputError, "read-only transaction"),
        (wrong, {"table": "orders"}, ConnectionError, "authentication failed"),
        (unescaped, {"table": "orders"}, InputError, "percent-encoded"),
        ("orders.csv", {"table": "orders"}, InputError, "only to a postgresql:// source"),
    ]:
        with pytest.raises(kind, match=cause) as raised:
            textknn.train(url, **settings)
        assert hotline.password not in str(raised.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://ann:s3cret@db:5432/x", "postgresql://ann@db:5432/x"),
        ("postgres+psycopg2://ann:s/3?c@r#et@db/x", "postgres+psycopg2://ann@db/x"),
        ("postgresql://db/x?password=s@cret&sslmode=require", "postgresql://db/x?sslmode=require"),
        ("postgresql://db:5432/x?user=a@b&sslpassword=s3cret", "postgresql://db:5432/x?user=a@b"),
        ("postgresql://ann@db:5432/x", "postgresql://ann@db:5432/x"),
        ("postgresql://[::1]:5432/x", "postgresql://[::1]:5432/x"),
    ],
)
def test_a_url_is_shown_without_its_password(url, shown):
    assert without_password(url) == shown


def test_a_corpus_keeps_its_password_in_one_private_file(orders, hotline):
    hotline.insert(ROWS, 1)
    orders.ingest()
    orders.retrain()
    printed = (
        cli("corpus", "set", "tickets") + cli("corpus", "list") + cli("files", "list", "--json")
    )
    tables = orders.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'textknn'")
    stored = [orders.sql(f"SELECT each::text FROM {table} each") for (table,) in tables]
    assert hotline.password not in f"{printed} {stored} {load_corpus('tickets')!r}"
    files = (file for file in orders.lake.parent.rglob("*") if file.is_file())
    (file,) = (file for file in files if hotline.password.encode() in file.read_bytes())
    assert (file, file.stat().st_mode & 0o777) == (password_file(corpus_file("tickets")), 0o600)

    corpus_file("tickets").write_text(f'source = "{hotline.url}"')
    assert "a password can't stand here" in (printed := cli("corpus", "list"))
    assert hotline.password not in printed
    cli("corpus", "remove", "tickets")
    assert not file.exists()


def test_a_run_that_is_refused_leaves_the_corpus_its_password(orders, hotline):
    other = {"source": f"{hotline.url}_other"}
    with pytest.raises(InputError), foreground._configured("tickets", other):
        raise InputError("no such table")
    hotline.insert(ROWS[:3], 1)
    assert orders.ingest()["added"] == 3


def test_increments_miss_no_tie_late_commit_null_or_update(orders, hotline):
    hotline.insert(ROWS[:30], 1)
    with closing(psycopg2.connect(hotline.url)) as slow:
        hotline.insert(ROWS[30:32], 2, slow)
        hotline.insert(ROWS[32:35], 3)
        assert orders.ingest()["added"] == 33
        hotline.insert(ROWS[35:37], 3)
        hotline.insert(ROWS[37:40], 4)
        hotline.insert(ROWS[40:41], None)
        assert orders.ingest()["added"] == 6
        slow.commit()
    assert orders.ingest()["added"] == 2
    assert orders.ingest()["read"] == 0
    for day, label in enumerate(["健康", "财经", "健康"], 10):
        hotline.relabel(1, label, day)
        assert orders.ingest()["relabelled"] == 1
        assert live(orders) == hotline.records()


def test_old_increments_are_left_alone_until_a_setting_changes(orders, hotline):
    orders.configure(recheck_hours=0)
    for day in (1, 2):
        hotline.insert(ROWS[10 * day : 10 * day + 10], day)
        assert orders.ingest()["read"] == 10
    orders.ingest()
    hotline.insert(ROWS[:1], 1)
    assert orders.ingest()["read"] == 0
    orders.configure(drop_lines=["^签名"])
    assert orders.ingest()["added"] == 1


def test_an_ingest_that_fails_advances_nothing(orders, hotline, monkeypatch):
    orders.configure(recheck_hours=0)
    hotline.insert(ROWS[:10], 1)
    orders.ingest()
    hotline.insert(ROWS[10:20], 2)
    with monkeypatch.context() as patch:
        patch.setattr(publishing.ingests, "close", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            orders.ingest()
    assert orders.value("SELECT count(*) FROM increments") == 1
    assert orders.ingest()["added"] == 10


def test_an_increment_is_held_accepted_and_withdrawn_like_a_file(orders, hotline):
    hotline.insert(ROWS[:30], 1)
    orders.ingest()
    before = hotline.records()
    hotline.run("UPDATE orders SET label = '未分类', updated = '2026-03-02'")
    orders.ingest()
    assert "would relabel 30 records" in held()["orders/000002"]
    assert live(orders) == before
    cli("files", "accept", "orders/000002")
    assert live(orders) == hotline.records()
    cli("files", "withdraw", "orders/000002")
    hotline.relabel(1, "健康", 3)
    orders.ingest()
    assert live(orders) == before | {"1": (ROWS[0]["text"], "健康")}


def test_with_no_growing_column_a_table_is_one_file(postgres, hotline):
    with pytest.raises(InputError, match='column "changed" does not exist'):
        cli("corpus", "add", "a", hotline.url, "--table", "orders", "--increment-column", "changed")
    cli("corpus", "add", "a", hotline.url, "--table", "orders")
    hotline.insert(ROWS[:10], 1)
    assert [ingest.run("a")["added"] for _ in range(2)] == [10, 0]
    hotline.run("UPDATE orders SET label = '健康' WHERE id = 1")
    assert ingest.run("a")["relabelled"] == 1
