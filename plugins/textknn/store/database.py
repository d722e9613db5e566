"""Transactions on our Postgres schema, which run the named queries of include/sql/."""

import functools
import io
import json
import re
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import psycopg2
from psycopg2 import errors, sql
from psycopg2.extensions import make_dsn
from psycopg2.extras import RealDictCursor

from textknn.errors import InputError
from textknn.store.address import database_url, is_this_machine

if TYPE_CHECKING:
    import pyarrow as pa

Row = dict[str, Any]
Typed = TypeVar("Typed")
PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the SQL inside the package. A checkout has it in include/.
SQL = PACKAGE / "sql" if (PACKAGE / "sql").is_dir() else PACKAGE.parents[1] / "include" / "sql"
COPY_ROWS = 100_000
# Fewer new rows than this leave the planner's statistics good enough.
ROWS_WORTH_ANALYZING = 5000
# How long a worker waits for a connection.
WORKER_TIMEOUT_SECONDS = 5


@functools.cache
def _queries() -> dict[str, str]:
    queries: dict[str, str] = {}
    for file in sorted(SQL.glob("*.sql")):
        _, *parts = re.split(r"^-- name: (\w+)\s*$", file.read_text("utf-8"), flags=re.MULTILINE)
        queries.update(zip(parts[::2], parts[1::2], strict=True))
    return queries


class Window(NamedTuple):
    """The part of a long list that a query gives."""

    limit: int
    offset: int = 0


@dataclass(frozen=True)
class Route:
    """The way to the database that a driver is connected to, for its workers."""

    # As libpq takes it, password included.
    dsn: str = field(repr=False)
    # The driver's machine, if it reached the database by loopback or a local socket.
    only_from: str | None

    @property
    def leads_from_here(self) -> bool:
        return self.only_from in (None, socket.gethostname())

    @contextmanager
    def connect(self) -> Iterator["Database"]:
        """A transaction. Unlike the function `connect`, this needs no settings."""
        connection = psycopg2.connect(
            self.dsn, connect_timeout=WORKER_TIMEOUT_SECONDS, cursor_factory=RealDictCursor
        )
        with closing(connection), connection, connection.cursor() as cursor:
            database = Database(cursor)
            database.execute("begin")
            yield database


class Database:
    """One transaction. Each method takes a query's name, then its parameters.

    Only the functions of `textknn.store` call these methods. Others pass the transaction on.
    """

    def __init__(self, cursor: RealDictCursor) -> None:
        self._cursor = cursor
        self.follow_ups: list[tuple[Callable[..., object], tuple[Any, ...]]] = []

    def after_commit(self, function: Callable[..., object], *arguments: Any) -> None:
        """If this transaction commits, call `function(db, *arguments)` in a new one, once."""
        if (function, arguments) not in self.follow_ups:
            self.follow_ups.append((function, arguments))

    def route(self) -> Route:
        info = self._cursor.connection.info
        # Of several hosts, only the one that this transaction is on will do.
        chosen = {"host": info.host, "port": info.port, "password": info.password}
        only_from = socket.gethostname() if is_this_machine(info.host) else None
        return Route(make_dsn(**info.dsn_parameters | chosen), only_from)

    def execute(self, query: str, /, **parameters: Any) -> int:
        """How many rows the query's last statement touched. A dict is sent as JSON."""
        values = {
            name: json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
            for name, value in parameters.items()
        }
        self._cursor.execute(_queries()[query], values)
        return self._cursor.rowcount

    def rows(self, query: str, /, **parameters: Any) -> list[Row]:
        self.execute(query, **parameters)
        return [dict(row) for row in self._cursor]

    def all(self, kind: Callable[..., Typed], query: str, /, **parameters: Any) -> list[Typed]:
        """Each row as a `kind`, whose fields are the query's columns."""
        return [kind(**row) for row in self.rows(query, **parameters)]

    def first(self, kind: Callable[..., Typed], query: str, /, **parameters: Any) -> Typed | None:
        return next(iter(self.all(kind, query, **parameters)), None)

    def column(self, query: str, /, **parameters: Any) -> list[Any]:
        return [next(iter(row.values())) for row in self.rows(query, **parameters)]

    def value(self, query: str, /, **parameters: Any) -> Any:
        return next(iter(self.column(query, **parameters)), None)

    def table(self, query: str, schema: "pa.Schema", /, **parameters: Any) -> "pa.Table":
        """A large result, by COPY. The query gives the schema's columns in order."""
        import pyarrow as pa
        from pyarrow import csv

        select = self._cursor.mogrify(_queries()[query].strip().rstrip(";"), parameters)
        data = io.BytesIO()
        self._cursor.copy_expert(b"COPY (%s) TO STDOUT (FORMAT csv, HEADER)" % select, data)
        return csv.read_csv(
            pa.py_buffer(data.getbuffer()),
            csv.ReadOptions(column_names=schema.names, skip_rows=1, block_size=64 << 20),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                true_values=["t"],
                false_values=["f"],
            ),
        ).combine_chunks()

    def copy(self, name: str, table: "pa.Table", /, **constants: int) -> None:
        """Append to a Postgres table by COPY, with the same `constants` in every row."""
        import pyarrow as pa
        from pyarrow import csv

        for column, value in constants.items():
            table = table.append_column(column, pa.repeat(value, table.num_rows))
        statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
            sql.Identifier(name), sql.SQL(", ").join(map(sql.Identifier, table.column_names))
        )
        for start in range(0, table.num_rows, COPY_ROWS):
            data = io.BytesIO()
            csv.write_csv(
                table.slice(start, COPY_ROWS), data, csv.WriteOptions(include_header=False)
            )
            data.seek(0)
            self._cursor.copy_expert(statement, data, size=1 << 20)


def array_literal(numbers: Iterable[int]) -> str:
    """An array as Postgres reads it. A long list takes the driver and the parser far longer."""
    return "{" + ",".join(map(str, numbers)) + "}"


def array_literals(lists: "pa.Array | pa.ChunkedArray") -> "pa.Array | pa.ChunkedArray":
    """Lists of numbers, spelt as COPY takes arrays."""
    import pyarrow as pa
    import pyarrow.compute as pc

    numbers = pc.binary_join(lists.cast(pa.list_(pa.string())), ",")
    return pc.binary_join_element_wise("{", numbers, "}", "")


@contextmanager
def connect(timeout_seconds: int | None = None) -> Iterator[Database]:
    """A transaction on an up-to-date schema, committed when the block ends without an error.

    `timeout_seconds` limits the wait for a connection, and for a host that has gone silent.
    """
    timeouts = _timeouts(timeout_seconds) if timeout_seconds else {}
    try:
        connection = psycopg2.connect(
            database_url(), client_encoding="UTF8", cursor_factory=RealDictCursor, **timeouts
        )
    except psycopg2.OperationalError as error:
        raise ConnectionError(f"Postgres: {str(error).strip()}") from error
    with closing(connection), connection.cursor() as cursor, _explaining_the_encoding(cursor):
        database = Database(cursor)
        try:
            with connection:
                _migrate(database, cursor)
        except errors.InsufficientPrivilege as error:
            raise InputError(
                f"Postgres: {error.diag.message_primary}. This user must own a schema named "
                "textknn, or be allowed to create it."
            ) from None
        with connection:
            database.execute("begin")
            yield database
        while database.follow_ups:
            function, arguments = database.follow_ups.pop(0)
            with connection:
                database.execute("begin")
                function(database, *arguments)


def _timeouts(seconds: int) -> dict[str, int]:
    """libpq's settings. Without them, TCP takes up to two hours to notice that a host is gone."""
    return {
        "connect_timeout": seconds,
        "keepalives_idle": seconds,
        "keepalives_interval": 1,
        "tcp_user_timeout": 1000 * seconds,
    }


def _migrate(database: Database, cursor: RealDictCursor) -> None:
    """Apply the numbered files that this database lacks, all or none."""
    files = sorted((SQL / "migrations").glob("*.sql"))
    database.execute("begin")
    if _version(database) == len(files):
        return
    if _version(database) == 0:
        _check_encoding(cursor)
    # Whoever gets the lock second finds the work done.
    database.execute("lock_schema")
    if not database.value("schema_exists"):
        database.execute("create_schema")
    database.execute("create_migrations")
    version = _version(database)
    if version > len(files):
        raise InputError(
            f"The Postgres schema has version {version}, and this textknn knows only "
            f"{len(files)}. Upgrade textknn."
        )
    for number, file in enumerate(files[version:], version + 1):
        cursor.execute(file.read_text("utf-8"))
        database.execute("record_migration", version=number, name=file.stem)


@contextmanager
def _explaining_the_encoding(cursor: RealDictCursor) -> Iterator[None]:
    """An earlier release may have made our schema in a database that is not in UTF8."""
    try:
        yield
    except errors.UntranslatableCharacter:
        _check_encoding(cursor)
        raise


def _check_encoding(cursor: RealDictCursor) -> None:
    database = cursor.connection.info
    if (encoding := database.parameter_status("server_encoding")) != "UTF8":
        raise InputError(
            f"The Postgres database {database.dbname} has the encoding {encoding}, and Chinese "
            "text needs UTF8. Use a database made by "
            "`CREATE DATABASE NAME ENCODING 'UTF8' TEMPLATE template0`."
        )


def _version(database: Database) -> int:
    return database.value("schema_version") if database.value("migrations_exist") else 0
