import gzip

import pyarrow as pa
import pytest
from tests.readers.samples import (
    ROWS,
    class_folders,
    delimited,
    json_lines,
    objects,
    records,
    workbook,
)

from textknn.atomic import atomic_folder
from textknn.filesystem import locate
from textknn.readers.sources import list_files
from textknn.writers import write_table

pytestmark = pytest.mark.slow


def test_every_format_is_read_from_hdfs(hdfs):
    files, root = locate(f"{hdfs}/formats")
    tables = {
        "a.csv": delimited().encode("gbk"),
        "a.jsonl": json_lines(objects()).encode(),
        "a.xlsx": workbook(data=[("text", "label"), *ROWS]),
        "a.tsv.gz": gzip.compress(delimited(separator="\t").encode()),
    }
    for name, content in (tables | class_folders(ROWS[:3], "folders/")).items():
        files.pipe_file(f"{root}/{name}", content)
    for name in tables:
        assert records(f"{hdfs}/formats/{name}", "text", "label") == ROWS
    assert sorted(records(f"{hdfs}/formats/folders", "text", "label")) == sorted(ROWS[:3])
    assert list_files(f"{hdfs}/formats/")[0][:2] == ("a.csv", len(tables["a.csv"]))


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_an_output_on_hdfs_replaces_the_old_one(hdfs, suffix):
    for rows in ROWS[:2], ROWS:
        write_table(f"{hdfs}/out/a{suffix}", [pa.Table.from_pylist(objects(rows))])
    assert records(f"{hdfs}/out/a{suffix}", "text", "label") == ROWS


def test_a_folder_on_hdfs_is_replaced_whole_or_not_at_all(hdfs):
    files, root = locate(f"{hdfs}/models")
    for name in "old", "new":
        with atomic_folder(f"{hdfs}/models/a") as staging:
            files.pipe_file(f"{locate(staging)[1]}/{name}", b"1")
    with pytest.raises(KeyError), atomic_folder(f"{hdfs}/models/a"):
        raise KeyError
    assert files.find(root, withdirs=True) == [root, f"{root}/a", f"{root}/a/new"]
