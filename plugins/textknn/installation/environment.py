"""The private Airflow: its folder, its secrets and the environment that its processes run in."""

import base64
import json
import os
import secrets
import sys
from pathlib import Path

import textknn
from textknn.atomic import atomic_file
from textknn.installation.postgres import private_postgres
from textknn.installation.private import private_folder, secret
from textknn.settings.site import LOOPBACK, SiteSettings, home

# The accounts for people. Each has the role of its name.
ACCOUNTS = ("admin", "viewer")
# The account with which textknn's own commands call the REST API.
COMMAND_ACCOUNT = "textknn"
USERS_VARIABLE = "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS"
# Variables that would point this Airflow at another's configuration, database or DAGs.
FOREIGN_PREFIXES = ("AIRFLOW_CONFIG", "AIRFLOW__DATABASE__", "AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE")
# The user's own AIRFLOW__ variables win over these.
DEFAULTS = {
    "CORE__LOAD_EXAMPLES": "False",
    "CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
    "CORE__PARALLELISM": "6",
    "CORE__DAGBAG_IMPORT_TIMEOUT": "120",
    "CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
    "DAG_PROCESSOR__PARSING_PROCESSES": "1",
    "DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": "180",
    "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.5",
    "API__INSTANCE_NAME": "textknn",
    "LOGGING__COLORED_CONSOLE_LOG": "False",
}


def airflow_home() -> Path:
    return private_folder(home() / "airflow")


def is_set_up() -> bool:
    """Whether `run` or `up` has ever used this home folder's private Airflow."""
    return (home() / "airflow" / "passwords.json").exists()


def log_file(name: str) -> Path:
    return private_folder(airflow_home() / "logs") / f"{name}.log"


def dags_folder() -> Path:
    """Inside an installed package, or at the top of a checkout."""
    package = Path(textknn.__file__).parent
    return package / "dags" if (package / "dags").is_dir() else package.parents[1] / "dags"


def passwords_file() -> Path:
    """The UI's accounts. Left to itself, Airflow would write a file that anyone can read."""
    file = airflow_home() / "passwords.json"
    secret(file, lambda: json.dumps({name: _password() for name in (*ACCOUNTS, COMMAND_ACCOUNT)}))
    return file


def add_command_account() -> None:
    """Give the commands' account a password if it lacks one. Airflow would write it in a log."""
    passwords = json.loads(passwords_file().read_text())
    if COMMAND_ACCOUNT not in passwords:
        with atomic_file(passwords_file()) as file:
            file.write(json.dumps(passwords | {COMMAND_ACCOUNT: _password()}).encode())


def _password() -> str:
    return secrets.token_urlsafe(15)


def web_url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def environment(port: int | None = None) -> dict[str, str]:
    """The variables for any process of the private Airflow. Starts Postgres if need be."""
    port = port or SiteSettings.load().web_port
    folder = airflow_home()
    database = private_postgres().url("airflow").replace("://", "+psycopg2://", 1)
    people = os.environ.get(USERS_VARIABLE) or ",".join(f"{name}:{name}" for name in ACCOUNTS)
    # These win over variables that were meant for another Airflow on the same account.
    fixed = {
        "DATABASE__SQL_ALCHEMY_CONN": database,
        "CORE__DAGS_FOLDER": str(dags_folder()),
        "CORE__EXECUTOR": "LocalExecutor",
        "CORE__EXECUTION_API_SERVER_URL": f"{web_url(port)}/execution/",
        "CORE__FERNET_KEY": secret(folder / "fernet.key", _fernet_key),
        "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "False",
        "CORE__SIMPLE_AUTH_MANAGER_USERS": f"{people},{COMMAND_ACCOUNT}:op",
        "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords_file()),
        "API__HOST": LOOPBACK,
        "API__PORT": str(port),
        "API__SECRET_KEY": secret(folder / "api.key"),
        "API_AUTH__JWT_SECRET": secret(folder / "jwt.key", lambda: secrets.token_hex(48)),
    }
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_PREFIXES)
    }
    return {
        **{f"AIRFLOW__{name}": value for name, value in DEFAULTS.items()},
        **inherited,
        **{f"AIRFLOW__{name}": value for name, value in fixed.items()},
        "AIRFLOW_HOME": str(folder),
        "TEXTKNN_HOME": str(home()),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
    }


def _fernet_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
