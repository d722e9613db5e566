"""Where this installation keeps its state and finds its services."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator

from textknn.errors import InputError
from textknn.filesystem import is_remote, local_path
from textknn.languages import ENGLISH, Language
from textknn.settings.base import Settings

EngineName = Literal["local", "spark"]

# The only address that our own servers listen on.
LOOPBACK = "127.0.0.1"
# The value of `postgres` that asks for the database in the home folder, even in another Airflow.
PRIVATE_POSTGRES = "private"


def home() -> Path:
    """The folder that holds all state."""
    return Path(os.environ.get("TEXTKNN_HOME") or "~/.textknn").expanduser().resolve()


def dag_id(corpus: str, kind: str) -> str:
    """The id of a corpus's `ingest`, `retrain` or `classify` DAG."""
    # Airflow's task API mangles other characters in an id. No corpus has a dot in its name.
    name = corpus if corpus.isascii() else f"u.{corpus.encode('punycode').decode()}"
    return f"textknn_{name}_{kind}"


class SiteSettings(Settings):
    # `postgres`, `serve_token` and `spark_conf` can hold secrets, which no error or repr may show.
    model_config = ConfigDict(hide_input_in_errors=True)

    postgres: str | None = Field(
        None,
        repr=False,
        description="URL of your own Postgres database, or `private`. Unset, your own Airflow uses "
        "its Connection, and all else a private database.",
    )
    postgres_conn_id: str = Field(
        "textknn", description="In your own Airflow, the Connection that names the database."
    )
    postgres_port: int | None = Field(
        None, ge=1, le=65535, description="Port of the private Postgres. Unset, any free one."
    )
    web_port: int = Field(8080, ge=1, le=65535, description="Port of the UI under `textknn up`.")
    serve_port: int = Field(8000, ge=1, le=65535, description="Port of `textknn serve`.")
    serve_token: str | None = Field(
        None,
        repr=False,
        description="The bearer token of `textknn serve`. Unset, one is generated.",
    )
    serve_max_texts: int = Field(10_000, ge=1, description="Most texts in one HTTP request.")
    serve_max_megabytes: int = Field(8, ge=1, le=1024, description="Largest HTTP request.")
    lake: str = Field(
        default_factory=lambda: str(home() / "lake"),
        description="Folder or hdfs:// URL for bulk data.",
    )
    spark_master: str = Field("local[*]", description="Spark master URL.")
    spark_conf: dict[str, str] = Field(
        {}, repr=False, description="Any Spark settings, passed through."
    )
    spark_drivers: int = Field(
        1,
        ge=0,
        description="Spark sessions that one machine's tasks share. With 0, each starts its own.",
    )
    spark_idle_seconds: int = Field(
        180, ge=1, description="How long a shared Spark session waits for another task."
    )
    spark_ingest_megabytes: int = Field(
        32, ge=0, description="The least that an ingest must have to read, to read it on Spark."
    )
    report_language: Language = Field(
        ENGLISH, description="Language of the reports that retrainings and `evaluate` write."
    )
    retries: int = Field(2, ge=0, description="Further tries of a task that failed on a fault.")
    retry_seconds: int = Field(120, ge=0, description="Wait before each retry.")
    task_hours: float = Field(6, gt=0, description="Time after which a task is ended as hung.")
    on_failure: str | None = Field(
        None,
        description="Dotted path of an Airflow notifier or callback for tasks that fail for good.",
    )

    @field_validator("spark_conf", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) else value

    @field_validator("serve_token")
    @classmethod
    def _fits_a_header(cls, token: str | None) -> str | None:
        """A secret that is read from a file often ends in a line break, which is no part of it."""
        if token and not re.fullmatch(r"\s*[!-~]+\s*", token):
            raise ValueError("a token has only ASCII letters, digits and punctuation")
        return token and token.strip()

    @field_validator("lake")
    @classmethod
    def _absolute(cls, value: str) -> str:
        """Tasks run in other working folders, so a relative path starts at the home folder."""
        if is_remote(value):
            return value.rstrip("/")
        return str(home() / local_path(value).expanduser())

    @classmethod
    def load(cls) -> Self:
        """textknn.toml in the home folder, overridden by TEXTKNN_<NAME> variables."""
        file = home() / "textknn.toml"
        try:
            values = tomllib.loads(file.read_text("utf-8-sig"))
        except FileNotFoundError:
            if file.is_symlink():
                raise InputError(f"{file} is a link to a file that is missing") from None
            values = {}
        except ValueError as error:
            raise InputError(f"{file}: {error}") from None
        for name in cls.model_fields:
            if value := os.environ.get(f"TEXTKNN_{name.upper()}"):
                values[name] = value
        return cls.parse(values)
