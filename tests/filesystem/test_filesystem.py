"""The same promises on local files and on HDFS."""

import errno
import os
import pickle
import time

import pytest
from tests.fixtures.hdfs import modes, put

from textknn import filesystem
from textknn.errors import InputError
from textknn.settings.site import SiteSettings

ODD_NAMES = ["工单#1.csv", "a?b.csv", "a;b.csv", "a%20b [1]*.csv"]


def content(location):
    with filesystem.open_file(location, "rb") as file:
        return file.read()


def test_a_walk_gives_every_file_with_its_size_and_time(root):
    for name in ["a", "b/c/d", "b/e", ".skipped/f"]:
        put(f"{root}/{name}", name.encode())
    found = list(filesystem.walk(root, skip_folder=lambda name: name.startswith(".")))
    assert [(file.name, file.size) for file in found] == [("a", 1), ("b/c/d", 5), ("b/e", 3)]
    assert all(file.mtime == pytest.approx(time.time(), abs=3600) for file in found)


def test_every_character_of_a_name_is_literal(root):
    for name in ODD_NAMES:
        put(f"{root}/第#1批/{name}", name.encode())
    assert filesystem.list_folder(f"{root}/第#1批") == sorted(ODD_NAMES)
    assert [content(f"{root}/第#1批/{name}").decode() for name in ODD_NAMES] == ODD_NAMES
    put(f"{root}/第", b"stays")
    filesystem.delete(f"{root}/第#1批")
    assert filesystem.list_folder(root) == ["第"]


def test_missing_is_told_from_empty_and_from_a_file(root):
    assert not filesystem.exists(root)
    assert filesystem.list_folder(root) == []
    for fails in filesystem.list_entries, filesystem.entry, content:
        with pytest.raises(FileNotFoundError, match=root):
            fails(root)
    filesystem.delete(root)
    filesystem.make_folder(root)
    assert filesystem.list_entries(root) == []
    put(f"{root}/file", b"1")
    with pytest.raises(NotADirectoryError):
        filesystem.list_folder(f"{root}/file")


def test_a_file_is_read_by_line_and_from_any_position(root):
    put(f"{root}/file", b"one\ntwo\n")
    with filesystem.open_file(f"{root}/file", "rb") as file:
        assert list(file) == [b"one\n", b"two\n"]
        file.seek(-4, os.SEEK_END)
        assert file.read(3) == b"two"
        file.seek(100)
        assert file.read() == b""


def test_a_move_replaces_a_file_and_never_nests_a_folder(root):
    for name in "old", "new", "from/a", "to/b":
        put(f"{root}/{name}", name.encode())
    filesystem.move(f"{root}/new", f"{root}/old")
    assert content(f"{root}/old") == b"new"
    with pytest.raises(OSError):
        filesystem.move(f"{root}/from", f"{root}/to")
    assert [file.name for file in filesystem.walk(root)] == ["from/a", "old", "to/b"]


def test_a_folder_that_was_open_to_others_is_closed(root):
    filesystem.make_folder(root)
    filesystem.make_private(root)
    filesystem.make_private(f"{root}/new/deeper")
    assert set(modes(root).values()) == {0o700}


def test_a_walk_passes_over_pipes_and_links_that_loop_or_lead_nowhere(tmp_path):
    put(tmp_path / "a/file", b"1")
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "b").symlink_to(tmp_path / "a")
    (tmp_path / "broken").symlink_to(tmp_path / "none")
    os.mkfifo(tmp_path / "pipe")
    assert [file.name for file in filesystem.walk(tmp_path)] == ["a/file", "b/file"]


def test_a_failed_listing_is_never_an_empty_one(tmp_path, monkeypatch):
    put(tmp_path / "a/b", b"1")
    listing = os.scandir

    def fails_in_the_subfolder(path):
        if path.name == "a":
            raise OSError(errno.EIO, "Input/output error")
        return listing(path)

    monkeypatch.setattr(os, "scandir", fails_in_the_subfolder)
    with pytest.raises(OSError, match="Input/output"):
        list(filesystem.walk(tmp_path))
    with pytest.raises(OSError, match="Input/output"):
        filesystem.list_folder(tmp_path / "a")


def test_a_written_file_and_the_names_that_lead_to_it_reach_the_disk(tmp_path, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    put(tmp_path / "a/file", b"1")
    assert synced == {(tmp_path / name).stat().st_ino for name in ("", "a", "a/file")}


def test_a_full_disk_names_the_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space left on device: '{tmp_path}/file'"):
        put(tmp_path / "file", b"1")


@pytest.mark.parametrize("scheme", ["s3", "oss"])
def test_other_services_are_refused_by_name_without_their_keys(scheme):
    url = f"{scheme}://key:hunter/2@bucket/语料"
    expected = f"{scheme}://bucket/语料: {scheme}:// is not supported"
    with pytest.raises(InputError, match=f"^{expected}"):
        filesystem.exists(url)
    with pytest.raises(InputError, match=f"^lake: .*{expected}"):
        SiteSettings.parse({"lake": url})


def test_damage_can_be_reported_to_another_process():
    error = pickle.loads(pickle.dumps(filesystem.DamagedFile("/lake/a", "is missing")))
    assert (error.location, str(error)) == ("/lake/a", "/lake/a is missing")
