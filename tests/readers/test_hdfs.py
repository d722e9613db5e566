import gzip

import pyarrow as pa
import pytest
from tests.fixtures.hdfs import put
from tests.readers.samples import (
    ROWS,
    class_folders,
    delimited,
    json_lines,
    objects,
    records,
    workbook,
)

from textknn.filesystem import list_folder
from textknn.readers.sources import list_files
from textknn.writers import write_table

pytestmark = pytest.mark.slow


def test_every_format_is_read_from_hdfs(hdfs):
    tables = {
        "a.csv": delimited().encode("gbk"),
        "a.jsonl": json_lines(objects()).encode(),
        "a.xlsx": workbook(data=[("text", "label"), *ROWS]),
        "a.tsv.gz": gzip.compress(delimited(separator="\t").encode()),
    }
    for name, content in (tables | class_folders(ROWS[:3], "folders/")).items():
        put(f"{hdfs}/formats/{name}", content)
    for name in tables:
        assert records(f"{hdfs}/formats/{name}", "text", "label") == ROWS
    assert sorted(records(f"{hdfs}/formats/folders", "text", "label")) == sorted(ROWS[:3])
    assert list_files(f"{hdfs}/formats/")[0][:2] == ("a.csv", len(tables["a.csv"]))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_an_output_on_hdfs_replaces_the_old_one(hdfs, suffix):
    for rows in ROWS[:2], ROWS:
        write_table(f"{hdfs}/out/a{suffix}", [pa.Table.from_pylist(objects(rows))])
    assert records(f"{hdfs}/out/a{suffix}", "text", "label") == ROWS


@pytest.mark.parametrize("name", ["工单#1.csv", "工单?.csv", "工单;1.csv"])
def test_a_name_is_not_cut_where_a_url_would_end(hdfs, name):
    folder = f"{hdfs}/names/{name.removesuffix('.csv')}"
    write_table(f"{folder}/{name}", [pa.Table.from_pylist(objects(ROWS))])
    assert list_folder(folder) == [name]
    assert records(folder, "text", "label") == records(f"{folder}/{name}", "text", "label") == ROWS
