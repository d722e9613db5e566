"""The operations of `textknn.filesystem` on this machine's own files."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textknn.filesystem.base import PRIVATE_FOLDER_MODE, Entry

# Narrowed by the user's umask.
USUAL_FOLDER_MODE = 0o777
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def local_path(location: str | Path) -> Path:
    """A path or a `file://` URL as a path."""
    return Path(str(location).removeprefix("file://"))


def _as_entry(name: str, status: os.stat_result) -> Entry:
    return Entry(name, status.st_size, status.st_mtime, stat.S_ISDIR(status.st_mode))


def entry(location: str) -> Entry:
    path = local_path(location)
    return _as_entry(path.name, path.stat())


def list_entries(location: str) -> list[Entry]:
    """Files and folders only: opening a pipe, for one, would wait for ever."""
    entries = []
    with os.scandir(local_path(location)) as children:
        for child in children:
            # A link that leads nowhere, or a file deleted since the folder was read, is not there.
            with suppress(FileNotFoundError):
                if child.is_file() or child.is_dir():
                    entries.append(_as_entry(child.name, child.stat()))
    return entries


def open_to_read(location: str) -> BinaryIO:
    return local_path(location).open("rb")


@contextmanager
def open_to_write(location: str) -> Iterator[BinaryIO]:
    path = local_path(location)
    make_folder(str(path.parent), private=False)
    try:
        with path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        # A write that finds the disk full does not say which file it was for.
        if error.errno in NO_ROOM and error.filename is None:
            error.filename = str(path)
        raise
    _sync(path.parent)


def make_folder(location: str, private: bool) -> None:
    path = local_path(location)
    if path.is_dir():
        return
    make_folder(str(path.parent), private)
    path.mkdir(PRIVATE_FOLDER_MODE if private else USUAL_FOLDER_MODE, exist_ok=True)
    _sync(path.parent)


def mode(location: str) -> int:
    return stat.S_IMODE(local_path(location).stat().st_mode)


def set_mode(location: str, new_mode: int) -> None:
    local_path(location).chmod(new_mode)


def move(source: str, target: str) -> None:
    local_path(source).replace(local_path(target))
    _sync(local_path(target).parent)


def delete(location: str) -> None:
    path = local_path(location)
    # Another process may be deleting the same folder. Its files vanishing under us must not be
    # taken for the whole folder being gone.
    while True:
        try:
            is_folder = stat.S_ISDIR(path.lstat().st_mode)
        except FileNotFoundError:
            return
        with suppress(FileNotFoundError):
            if is_folder:
                shutil.rmtree(path)
            else:
                path.unlink()


def sync_folder(location: str) -> None:
    folder = local_path(location)
    for path in [*folder.iterdir(), folder]:
        _sync(path)


def _sync(path: Path) -> None:
    """Wait until a file's bytes, or a folder's list of names, are on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network mounts cannot sync a folder, and say so in this way.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)
