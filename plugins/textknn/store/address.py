"""Which Postgres this installation uses."""

import logging
import os
import sys
from urllib.parse import quote, urlencode

from textknn.installation.postgres import private_postgres
from textknn.settings.site import SiteSettings, home

log = logging.getLogger(__name__)


def database_url() -> str:
    """The user's setting, else the Connection of the Airflow that we run in, else our own server.

    Our own is started if need be, and stops when the last process that asked for it ends.
    """
    site = SiteSettings.load()
    if site.postgres:
        return site.postgres
    if _in_foreign_airflow() and (url := _connection_url(site.postgres_conn_id)):
        return url
    return private_postgres().url()


def _in_foreign_airflow() -> bool:
    return "airflow" in sys.modules and os.environ.get("AIRFLOW_HOME") != str(home() / "airflow")


def _connection_url(conn_id: str) -> str | None:
    from airflow.providers.common.compat.sdk import AirflowNotFoundException
    from airflow.sdk import Connection

    try:
        found = Connection.get(conn_id)
    except AirflowNotFoundException:
        log.warning("Airflow has no Connection %r, so Postgres runs in %s", conn_id, home())
        return None
    parts = {
        "host": found.host,
        "port": found.port,
        "user": found.login,
        "password": found.password,
    }
    # Airflow's hook keeps options of its own among the extras, which libpq would refuse.
    parts |= {
        name: value
        for name, value in found.extra_dejson.items()
        if name.startswith(("ssl", "keepalives")) or name in ("options", "connect_timeout")
    }
    query = urlencode({name: value for name, value in parts.items() if value}, quote_via=quote)
    return f"postgresql:///{quote(found.schema or '', safe='')}?{query}"
