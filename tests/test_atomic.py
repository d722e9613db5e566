import os

import pytest

from textknn.atomic import atomic_file, delete_abandoned


def test_a_file_appears_only_when_finished_and_keeps_its_permissions(tmp_path):
    target = tmp_path / "a"
    target.write_text("old")
    target.chmod(0o600)
    with atomic_file(target) as file:
        file.write(b"new")
        assert target.read_text() == "old"
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [target]


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "a"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(target) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "a")
    with atomic_file(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "a").read_text() == "new"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    (tmp_path / "a").mkdir()
    with pytest.raises(IsADirectoryError) as raised, atomic_file(tmp_path / "a"):
        pass
    assert raised.value.filename == str(tmp_path / "a")


def test_only_an_old_unfinished_file_is_abandoned(tmp_path):
    abandoned, other = tmp_path / f".textknn-{'0' * 16}.tmp", tmp_path / ".notes.tmp"
    for file in (abandoned, other):
        file.touch()
        os.utime(file, (0, 0))
    with atomic_file(tmp_path / "a"):
        delete_abandoned(tmp_path)
    assert sorted(tmp_path.iterdir()) == [other, tmp_path / "a"]
