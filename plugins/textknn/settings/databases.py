"""A source in Postgres: its URL, which is shown and stored only without its password."""

import re
from pathlib import Path
from typing import TypeGuard

from pydantic import Field

from textknn.settings.base import Settings

# SQLAlchemy's URLs, which Airflow's users have at hand, name a driver after the scheme.
SCHEME_WITH_DRIVER = re.compile(r"^postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_PASSWORD_PARAMETER = re.compile(r"(?<=[?&])(?:ssl)?password=[^&]*&?", re.IGNORECASE)
# Up to the last @, so that a password is covered even where it should have been percent-encoded.
# An @ in the parameters, after a port, is not the end of one.
_PASSWORD_AFTER_USER = re.compile(r"^([^/]*//[^:/?\[]*):(?:[^?]*|(?!\d+[/,?]).*)@", re.DOTALL)
OWNER_ONLY = 0o600


class IncrementSettings(Settings):
    increment_column: str | None = Field(
        default=None,
        title="Increment column",
        description="For a source in Postgres: a column that only grows, such as a serial id or "
        "the time of the last update. Unset, each ingest looks at every row.",
    )
    recheck_hours: float = Field(
        default=24,
        ge=0,
        title="Recheck time",
        description="For how long an increment is looked at again, for rows that were committed "
        "late or changed.",
    )


def is_database(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and bool(SCHEME_WITH_DRIVER.match(source.strip()))


def without_password(url: str) -> str:
    url = _PASSWORD_PARAMETER.sub("", url.strip()).rstrip("?&")
    return _PASSWORD_AFTER_USER.sub(r"\1@", url)


def has_password(url: str) -> bool:
    return without_password(url) != url.strip().rstrip("?&")


def password_file(corpus_file: Path) -> Path:
    """Where a corpus's whole URL is kept, if it has a password."""
    return corpus_file.with_name(f".{corpus_file.stem}.password")


def keep_password(corpus_file: Path, url: str) -> None:
    """Keep a URL with a password in a file that only its owner can read."""
    file = password_file(corpus_file)
    file.touch(OWNER_ONLY)
    file.write_text(url, "utf-8")


def with_password(corpus_file: Path, url: str) -> str:
    """The URL with the password that was kept for it, and never with that of another URL."""
    file = password_file(corpus_file)
    kept = file.read_text("utf-8") if file.exists() else url
    return kept if without_password(kept) == url else url
