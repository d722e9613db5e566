"""The private Airflow: its folder, its secrets and the environment that its processes run in."""

import base64
import json
import os
import secrets
import sys
from pathlib import Path

import textknn
from textknn.installation.postgres import private_postgres
from textknn.installation.private import private_folder, secret
from textknn.settings.site import LOOPBACK, SiteSettings, home

ACCOUNTS = ("admin", "viewer")
# The user's own AIRFLOW__ variables win over these.
DEFAULTS = {
    "CORE__LOAD_EXAMPLES": "False",
    "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
    "CORE__PARALLELISM": "6",
    "CORE__DAGBAG_IMPORT_TIMEOUT": "120",
    "CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
    "CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(f"{name}:{name}" for name in ACCOUNTS),
    "DAG_PROCESSOR__PARSING_PROCESSES": "1",
    "DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": "180",
    "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.5",
    "API__INSTANCE_NAME": "textknn",
    "LOGGING__COLORED_CONSOLE_LOG": "False",
}


def airflow_home() -> Path:
    return private_folder(home() / "airflow")


def log_file(name: str) -> Path:
    return private_folder(airflow_home() / "logs") / f"{name}.log"


def dags_folder() -> Path:
    """Inside an installed package, or at the top of a checkout."""
    package = Path(textknn.__file__).parent
    return package / "dags" if (package / "dags").is_dir() else package.parents[1] / "dags"


def passwords_file() -> Path:
    """The UI's accounts. Left to itself, Airflow would write a file that anyone can read."""
    file = airflow_home() / "passwords.json"
    secret(file, lambda: json.dumps({name: secrets.token_urlsafe(15) for name in ACCOUNTS}))
    return file


def web_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def environment(port: int | None = None) -> dict[str, str]:
    """The variables for any process of the private Airflow. Starts Postgres if need be."""
    port = port or SiteSettings.load().web_port
    folder = airflow_home()
    database = private_postgres().url("airflow").replace("://", "+psycopg2://", 1)
    # These win over variables that were meant for another Airflow on the same account.
    fixed = {
        "DATABASE__SQL_ALCHEMY_CONN": database,
        "CORE__DAGS_FOLDER": str(dags_folder()),
        "CORE__EXECUTOR": "LocalExecutor",
        "CORE__EXECUTION_API_SERVER_URL": f"{web_url(port)}/execution/",
        "CORE__FERNET_KEY": secret(folder / "fernet.key", _fernet_key),
        "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "False",
        "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords_file()),
        "API__HOST": LOOPBACK,
        "API__PORT": str(port),
        "API__SECRET_KEY": secret(folder / "api.key"),
        "API_AUTH__JWT_SECRET": secret(folder / "jwt.key", lambda: secrets.token_hex(48)),
    }
    foreign = ("AIRFLOW_CONFIG", "AIRFLOW__DATABASE__", "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE")
    return {
        **{f"AIRFLOW__{name}": value for name, value in DEFAULTS.items()},
        **{name: value for name, value in os.environ.items() if not name.startswith(foreign)},
        **{f"AIRFLOW__{name}": value for name, value in fixed.items()},
        "AIRFLOW_HOME": str(folder),
        "TEXTKNN_HOME": str(home()),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    }


def _fernet_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
