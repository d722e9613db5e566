import gzip
import zipfile

import pytest
from tests.readers.samples import (
    class_folders,
    records,
    save,
)

from textknn.errors import InputError
from textknn.readers import limits


def test_an_archive_writes_nothing_outside(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/a.zip", "w") as archive:
        archive.writestr("../甲/1.txt", "路灯")
        archive.writestr(f"{tmp_path}/乙/2.txt", "井盖")
    assert sorted(records(tmp_path / "in/a.zip", "label")) == ["乙", "甲"]
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.zip"]


def test_an_archive_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "a" * 1001)
    for source in tmp_path / "a.zip", save(tmp_path, {"a.txt.gz": gzip.compress(b"a" * 1001)}):
        with pytest.raises(InputError, match="unpacks to more than"):
            records(source, "text")


def test_a_document_past_the_limit_is_set_aside(tmp_path):
    save(tmp_path, class_folders() | {"甲/long.txt": b"a" * (limits.MAX_DOCUMENT_BYTES + 1)})
    assert records(tmp_path, "problem").count(limits.TOO_LONG) == 1
    with pytest.raises(InputError, match="32 MB"):
        records(tmp_path / "甲/long.txt", "text")


def test_labels_that_are_ids_are_refused():
    rows = [("路灯", str(number)) for number in range(limits.MAX_CLASSES + 1)]
    with pytest.raises(InputError, match=r"more than 1,000.*--label-column"):
        records(rows, "label", labelled=True)
    with pytest.raises(InputError, match="looks like an id"):
        limits.check_classes(classes=99, documents=100)
    limits.check_classes(classes=119, documents=238)


def test_a_table_past_the_limit_of_columns_is_refused(tmp_path):
    with pytest.raises(InputError, match="more than 2,000 columns"):
        records(save(tmp_path, {"a.csv": "a," * 100_000}), "text")
