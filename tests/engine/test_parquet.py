"""A damaged file is named, and is told from a file system that fails."""

import errno
import io
import itertools
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textknn import filesystem
from textknn.engine.parquet import read_batches, write_batches
from textknn.filesystem import DamagedFile

TABLE = pa.table({"id": range(300), "text": [f"第{n}条" for n in range(300)]})


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The bytes of a file with two row groups."""
    folder = tmp_path_factory.mktemp("whole")
    write_batches([TABLE[:100], TABLE[100:]], TABLE.schema, str(folder))
    return (folder / "part-0.parquet").read_bytes()


def read(location):
    batches = read_batches([str(location)], TABLE.schema)
    return [row for batch in batches for row in batch.to_pylist()]


@given(data=st.data())
def test_a_file_cut_short_is_named(whole, tmp_path_factory, data):
    file = tmp_path_factory.mktemp("cut") / "part-0.parquet"
    file.write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(DamagedFile) as raised:
        read(file.parent)
    assert raised.value.location == str(file)


def test_a_changed_text_is_found_by_its_checksum(whole, tmp_path):
    (tmp_path / "part-0.parquet").write_bytes(whole.replace("第".encode(), "笫".encode(), 1))
    with pytest.raises(DamagedFile, match=r"part-0\.parquet is cut short or corrupt"):
        read(tmp_path)


def test_no_changed_byte_raises_anything_but_damage(whole, tmp_path):
    for position in range(0, len(whole), 5):
        changed = bytearray(whole)
        changed[position] ^= 0x14
        (tmp_path / "part-0.parquet").write_bytes(changed)
        with suppress(DamagedFile):
            assert len(read(tmp_path)) == len(TABLE)


def test_a_disk_that_fails_at_any_read_is_not_damage(whole, tmp_path, monkeypatch):
    (tmp_path / "part-0.parquet").write_bytes(whole)

    class FailingFile(io.BytesIO):
        def read(self, size=-1):
            if next(reads) == failing_read:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    monkeypatch.setattr(filesystem, "open_file", lambda *_: FailingFile(whole))
    # The footer, and then each row group.
    for failing_read in range(3):  # noqa: B007
        reads = itertools.count()
        with pytest.raises(OSError, match="Input/output") as raised:
            read(tmp_path)
        assert not isinstance(raised.value, DamagedFile)
