"""Which Postgres this installation uses."""

import ipaddress
import os
import re
import sys
from urllib.parse import quote, urlencode

import psycopg2
from psycopg2.extensions import parse_dsn

from textknn.errors import InputError
from textknn.installation.postgres import private_postgres
from textknn.settings.databases import SCHEME_WITH_DRIVER
from textknn.settings.site import PRIVATE_POSTGRES, SiteSettings, home

PORTS = re.compile(r"[\d,]*")
# Airflow's hook keeps options of its own among a Connection's extras, which libpq would refuse.
LIBPQ_EXTRAS = re.compile(r"ssl.*|keepalives.*|options|connect_timeout")


def database_url() -> str:
    """The user's setting, else the Connection of the user's own Airflow, else our private server.

    Ours is started if need be, and stops when the last process that asked for it ends.
    """
    site = SiteSettings.load()
    if site.postgres == PRIVATE_POSTGRES:
        return private_postgres().url()
    if site.postgres:
        return for_libpq(site.postgres, "The setting `postgres`")
    if _in_users_own_airflow():
        conn_id = site.postgres_conn_id
        return for_libpq(_connection_url(conn_id), f"Airflow's Connection {conn_id!r}")
    return private_postgres().url()


def for_libpq(url: str, origin: str) -> str:
    """The URL as libpq takes it. A bad one is refused here, since libpq's errors would quote it."""
    url = SCHEME_WITH_DRIVER.sub("postgresql://", url.strip())
    if not _is_well_formed(url):
        raise InputError(
            f"{origin} is not a valid Postgres address. Its form is "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ / ? % or a space in "
            "the password percent-encoded, as in %40 for @."
        )
    return url


def is_this_machine(host: str) -> bool:
    """Whether libpq's host is a socket or a loopback address, which only this machine can use."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.startswith(("/", "@"))


def _is_well_formed(url: str) -> bool:
    try:
        parts = parse_dsn(url)
    except (psycopg2.ProgrammingError, ValueError):
        return False
    if not PORTS.fullmatch(parts.get("port", "")):
        return False
    if not url.startswith("postgresql://"):
        return True
    # A bare @ or / ends the password early, and its remainder is taken for the host or the
    # database, which errors do quote. The real @ is then found in one of them.
    address = url.removeprefix("postgresql://").partition("?")[0]
    authority, _, database = address.partition("/")
    return authority.count("@") <= 1 and "@" not in database and "@" not in parts.get("host", "")


def _in_users_own_airflow() -> bool:
    return "airflow" in sys.modules and os.environ.get("AIRFLOW_HOME") != str(home() / "airflow")


def _connection_url(conn_id: str) -> str:
    from airflow.sdk import Connection
    from airflow.sdk.exceptions import AirflowNotFoundException

    try:
        found = Connection.get(conn_id)
    except AirflowNotFoundException:
        # Airflow reports a secrets backend that is down as "not found" too. So no other database
        # may stand in, and this is no InputError, which Airflow would not retry.
        raise ConnectionError(
            f"Airflow gave no Connection {conn_id!r}: there is none, or its look-up failed. Add it "
            f"with `airflow connections add {conn_id} --conn-uri postgres://...`, or set "
            f'`postgres` in {home() / "textknn.toml"} to a URL, or to "{PRIVATE_POSTGRES}" for a '
            "database in that folder."
        ) from None
    parts = {
        "host": found.host,
        "port": found.port,
        "user": found.login,
        "password": found.password,
    }
    extras = found.extra_dejson
    parts |= {name: extras[name] for name in extras if LIBPQ_EXTRAS.fullmatch(name)}
    query = urlencode({name: value for name, value in parts.items() if value}, quote_via=quote)
    return f"postgresql:///{quote(found.schema or '', safe='')}?{query}"
