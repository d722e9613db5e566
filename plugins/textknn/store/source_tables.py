"""A table or query in the user's own Postgres, read as a source. Nothing is ever written there.

The statements are composed here, and not in include/sql/, because they hold the user's names.
"""

import csv
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import psycopg2
import pyarrow as pa
from psycopg2 import sql
from psycopg2.extensions import parse_dsn

from textknn.errors import InputError
from textknn.readers.cells import check_width, column_names, column_of
from textknn.readers.formats.chunk import batched
from textknn.settings.databases import without_password
from textknn.settings.reading import ReadSettings
from textknn.store.address import for_libpq

ROWS_PER_FETCH = 2000
# A URL's own parameters override these.
CONNECTION_DEFAULTS = {"connect_timeout": "30", "fallback_application_name": "textknn"}


class Range(NamedTuple):
    """The rows whose `column` is above `after`, if given, and at most `up_to`.

    With no `up_to`, it is the rows where the column is null. Values are in Postgres's text form.
    """

    column: str
    after: str | None
    up_to: str | None


@dataclass(frozen=True)
class SourceTable:
    """What a read-only transaction sees of the rows. They stay the same for as long as it lasts."""

    connection: Any
    url: str
    # The table's name, or the query in brackets.
    relation: sql.Composable

    def batches(self, part: Range | None = None) -> Iterator[pa.Table]:
        """All the rows, or a range in its column's order, through a cursor on the server."""
        statement = self._select(sql.SQL("*"), part)
        if part:
            statement += sql.SQL(" ORDER BY {}").format(sql.Identifier(part.column))
        with _explained(self.url), self.connection.cursor(f"rows_{uuid.uuid4().hex}") as cursor:
            cursor.itersize = ROWS_PER_FETCH
            cursor.execute(statement)
            for rows in batched(cursor, _characters):
                check_width(len(cursor.description))
                names = column_names(column.name for column in cursor.description)
                yield pa.table(list(map(column_of, zip(*rows, strict=True))), names=names)

    def check(self, column: str | None) -> None:
        """Raise InputError unless the rows can be read, and sorted by a column if one is given."""
        order = sql.SQL(" ORDER BY {}").format(sql.Identifier(column)) if column else sql.SQL("")
        self._first(self._select(sql.SQL("*"), None) + order + sql.SQL(" LIMIT 0"))

    def stamp(self, part: Range | None = None) -> str | None:
        """The rows' number and checksum, which the server works out. None if there are no rows."""
        sums = sql.SQL("count(*), sum(hashtextextended(ROW(source.*)::text, 0))")
        count, checksum = self._first(self._select(sums, part))
        return f"{count} {checksum}" if count else None

    def last_value(self, column: str, after: str | None) -> str | None:
        """The column's highest value, if that is above `after`."""
        name = sql.Identifier("source", column)
        above = sql.SQL("IS NOT NULL") if after is None else sql.SQL("> ") + sql.Literal(after)
        # Not max(), which some types that can be sorted lack, such as uuid.
        statement = sql.SQL(
            "SELECT (SELECT {0} FROM {1} AS source WHERE {0} {2} ORDER BY 1 DESC LIMIT 1)::text"
        )
        (value,) = self._first(statement.format(name, self.relation, above))
        return value

    def _select(self, columns: sql.Composable, part: Range | None) -> sql.Composed:
        statement = sql.SQL("SELECT {} FROM {} AS source").format(columns, self.relation)
        if part is None:
            return statement
        if part.up_to is None:
            condition = " WHERE {column} IS NULL"
        elif part.after is None:
            condition = " WHERE {column} <= {up_to}"
        else:
            condition = " WHERE {column} > {after} AND {column} <= {up_to}"
        return statement + sql.SQL(condition).format(
            column=sql.Identifier(part.column),
            after=sql.Literal(part.after),
            up_to=sql.Literal(part.up_to),
        )

    def _first(self, statement: sql.Composable) -> tuple[Any, ...]:
        with _explained(self.url), self.connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchone()


@contextmanager
def opened(url: str, settings: ReadSettings) -> Iterator[SourceTable]:
    """The settings' table or query. libpq finds a password that the URL lacks in its usual ways."""
    parameters = CONNECTION_DEFAULTS | parse_dsn(for_libpq(url, "The source"))
    relation, shown = _relation(settings), without_password(url)
    with _explained(shown):
        connection = psycopg2.connect(**parameters | {"client_encoding": "UTF8"})
    with closing(connection):
        connection.set_session(isolation_level="REPEATABLE READ", readonly=True)
        yield SourceTable(connection, shown, relation)


def name_of(settings: ReadSettings) -> str:
    """What the rows are called where a file's name would stand."""
    return settings.table or "query"


def _relation(settings: ReadSettings) -> sql.Composable:
    if settings.table and not settings.query:
        # A name that holds a dot is in double quotes, as in SQL.
        (names,) = csv.reader([settings.table], delimiter=".")
        return sql.Identifier(*names)
    if settings.query and not settings.table:
        # The line break ends any comment in the query's last line.
        return sql.SQL("({}\n)").format(sql.SQL(settings.query.rstrip("; \t\r\n")))
    raise InputError("A source in Postgres needs either --table or --query.")


def _characters(row: tuple[Any, ...]) -> int:
    return sum(len(value) for value in row if isinstance(value, str))


@contextmanager
def _explained(url: str) -> Iterator[None]:
    """An outage is worth another try, and a wrong name or query is not. `url` has no password."""
    try:
        yield
    except (psycopg2.OperationalError, psycopg2.InterfaceError) as error:
        raise ConnectionError(f"{url}: {' '.join(str(error).split())}") from None
    except psycopg2.Error as error:
        raise InputError(f"{url}: {error.diag.message_primary or error}") from None
