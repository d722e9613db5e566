from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.fixtures.postgres import execute

from textknn.errors import InputError
from textknn.store.database import SQL, connect
from textknn.store.evaluation import ANSWERED

pytestmark = pytest.mark.postgres
MIGRATIONS = len(list((SQL / "migrations").glob("*.sql")))


def version(_=None):
    with connect() as db:
        return db.value("schema_version")


def test_first_use_by_many_at_once_migrates_once_and_only_in_our_schema(postgres):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(version, range(6))) == {MIGRATIONS}
    assert execute(postgres, "SELECT * FROM pg_tables WHERE schemaname = 'public'") == []


def test_a_schema_made_for_us_needs_no_right_to_create_one(postgres):
    database = postgres.rpartition("/")[2]
    execute(
        postgres, "CREATE SCHEMA textknn", f"REVOKE CREATE ON DATABASE {database} FROM {database}"
    )
    assert version() == MIGRATIONS


def test_a_user_who_may_not_create_the_schema_is_told_what_to_ask_for(postgres):
    database = postgres.rpartition("/")[2]
    execute(postgres, f"REVOKE CREATE ON DATABASE {database} FROM {database}")
    with pytest.raises(InputError, match="must own a schema"):
        version()


def test_a_newer_schema_is_refused(postgres):
    version()
    execute(postgres, "INSERT INTO textknn.migrations VALUES (999, 'future')")
    with pytest.raises(InputError, match="Upgrade textknn"):
        version()


def test_copy_keeps_any_string_and_tells_null_from_empty(postgres):
    strings = st.text(st.characters(codec="utf-8", exclude_characters="\0")) | st.sampled_from(
        ["\\.", "\n\\.\n", "\\N", "NULL", '""', "\r\n"]
    )
    with connect() as db:

        @given(st.lists(st.tuples(strings, st.none() | strings)))
        def round_trip(pairs):
            rows = [
                {"text_hash": number - 2**63, "id": "", "label": label, "predicted": predicted}
                for number, (label, predicted) in enumerate(pairs)
            ]
            table = pa.Table.from_pylist(rows, ANSWERED.append(pa.field("id", pa.string())))
            db.execute("delete_run_rows", runs=[1])
            db.copy("held_out_predictions", table, run_id=1)
            back = db.table("held_out_answers", ANSWERED, run=1).sort_by("text_hash")
            assert back.to_pylist() == table.drop_columns("id").to_pylist()

        round_trip()


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_in_utf8_is_refused_by_name(postgres_server, monkeypatch, encoding):
    name = f"in_{encoding.lower()}"
    create = f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
    execute(postgres_server.url(), create)
    monkeypatch.setenv("TEXTKNN_POSTGRES", postgres_server.url(name))
    with pytest.raises(InputError, match=f"{name} has the encoding {encoding}.*needs UTF8"):
        version()


def test_a_latin1_database_that_has_our_schema_already_is_named_too(postgres_server, monkeypatch):
    create = "CREATE DATABASE older ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"
    execute(postgres_server.url(), create)
    execute(
        postgres_server.url("older"),
        "CREATE SCHEMA textknn",
        f"CREATE TABLE textknn.migrations AS SELECT {MIGRATIONS} AS version",
    )
    monkeypatch.setenv("TEXTKNN_POSTGRES", postgres_server.url("older"))
    with pytest.raises(InputError, match="older has the encoding LATIN1"), connect() as db:
        db.execute("lock_corpus_name", name="热线")


def test_what_follows_a_commit_is_done_once_and_never_after_a_failure(postgres):
    done = []

    def note(db, name):
        done.append(name)

    with pytest.raises(KeyError), connect() as db:
        db.after_commit(note, "failed")
        raise KeyError
    with connect() as db:
        db.after_commit(note, "committed")
        db.after_commit(note, "committed")
        assert done == []
    assert done == ["committed"]
