"""Queries are typed functions in store/, and every named query is used."""

import re
from pathlib import Path

import textknn
from textknn.store.database import SQL

PACKAGE = Path(textknn.__file__).parent
QUERY_CALL = re.compile(r"\bdb\.(execute|rows|all|first|column|value|table|copy)\(")


def test_only_the_store_runs_queries():
    outside = [file for file in PACKAGE.rglob("*.py") if file.parent.name != "store"]
    assert [file.name for file in outside if QUERY_CALL.search(file.read_text("utf-8"))] == []


def test_each_query_has_one_name_and_a_caller():
    sql = "".join(file.read_text("utf-8") for file in SQL.glob("*.sql"))
    names = re.findall(r"^-- name: (\w+)", sql, re.MULTILINE)
    store = "".join(file.read_text("utf-8") for file in (PACKAGE / "store").glob("*.py"))
    assert {name for name in names if names.count(name) > 1} == set()
    assert [name for name in names if f'"{name}"' not in store] == []
