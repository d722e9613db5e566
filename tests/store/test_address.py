"""Which database is used, and that no complaint about its address shows the password."""

import traceback

import pytest
from tests.fixtures.postgres import execute

from textknn.errors import InputError
from textknn.settings.site import SiteSettings, home
from textknn.store.address import database_url
from textknn.store.database import connect

PASSWORD = "hunter2"
BAD_ADDRESSES = [
    f"mysql://me:{PASSWORD}@127.0.0.1/db",
    f"jdbc:postgresql://127.0.0.1/db?password={PASSWORD}",
    f"postgresql://me:{PASSWORD}%zz@127.0.0.1/db",
    f"postgresql://me:a@{PASSWORD}@127.0.0.1/db",
    f"postgresql://me:{PASSWORD}/a@127.0.0.1/db",
    f"postgresql://me:1/{PASSWORD}@127.0.0.1/db",
    f"postgresql://me:a@{PASSWORD}/b@127.0.0.1/db",
    f"postgresql://me:{PASSWORD}@[::1/db",
    f"postgresql://me:{PASSWORD}@127.0.0.1/db?colour=red",
    f"host=127.0.0.1 password=a {PASSWORD}",
]


@pytest.mark.postgres
@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2", "postgresql+psycopg"])
def test_sqlalchemys_forms_of_a_url_are_accepted(postgres, monkeypatch, scheme):
    monkeypatch.setenv("TEXTKNN_POSTGRES", postgres.replace("postgresql", scheme, 1))
    with connect():
        pass
    assert execute(postgres, "SELECT count(*) FROM textknn.corpora") == [(0,)]


@pytest.mark.parametrize("address", BAD_ADDRESSES)
def test_a_bad_address_is_refused_without_its_password(monkeypatch, address):
    monkeypatch.setenv("TEXTKNN_POSTGRES", address)
    with pytest.raises(InputError, match="not a valid Postgres address") as raised:
        database_url()
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_settings_do_not_show_a_password():
    url = f"postgresql://me:{PASSWORD}@127.0.0.1/db"
    assert PASSWORD not in repr(SiteSettings(postgres=url, spark_conf={"secret": PASSWORD}))
    with pytest.raises(ValueError, match="postgres") as raised:
        SiteSettings(postgres=[url])
    assert PASSWORD not in str(raised.value)


@pytest.mark.airflow
def test_no_database_stands_in_when_airflow_gives_no_connection(monkeypatch, tmp_path):
    import airflow.sdk  # noqa: F401 (Having been imported is what marks a process as Airflow's.)

    monkeypatch.setenv("TEXTKNN_HOME", str(tmp_path))
    # Not an InputError, which Airflow would not retry.
    with pytest.raises(ConnectionError, match="airflow connections add textknn"):
        database_url()
    assert not (home() / "postgres").exists()

    monkeypatch.setenv("AIRFLOW_CONN_TEXTKNN", "postgres://me:a%40b@127.0.0.1:1/db?cursor=x")
    assert database_url() == "postgresql:///db?host=127.0.0.1&port=1&user=me&password=a%40b"
