"""Files that appear whole, or leave what was there untouched."""

import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textknn.filesystem import delete, is_remote, list_entries, local_path, move, open_file

_STAGING_NAME = re.compile(r"\.textknn-[0-9a-f]{16}\.tmp")
ABANDONED_SECONDS = 24 * 3600


@contextmanager
def atomic_file(location: str | Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `location` in one step if the block succeeds."""
    name = f".textknn-{secrets.token_hex(8)}.tmp"
    if is_remote(location):
        target = str(location).rstrip("/")
        staging = f"{target.rpartition('/')[0]}/{name}"
    else:
        # A symbolic link stays, and the file that it leads to is replaced.
        path = local_path(location).resolve()
        target, staging = str(path), str(path.with_name(name))
    try:
        with open_file(staging, "wb") as file:
            if not is_remote(target):
                with suppress(FileNotFoundError):  # A new file has no rights to keep.
                    shutil.copymode(target, staging)
            yield file
        move(staging, target)
    except BaseException as error:
        # The file system may be what failed, and its first error is the one to report.
        with suppress(OSError):
            delete(staging)
        if isinstance(error, OSError) and error.filename == staging:
            raise OSError(error.errno, error.strerror, str(location)) from error
        raise


def is_staging(name: str) -> bool:
    """Whether a file's name is that of an `atomic_file` which is not finished."""
    return _STAGING_NAME.fullmatch(name) is not None


def delete_abandoned(folder: str | Path) -> None:
    """Delete what killed writers have left in a folder. A recent file may still be in use."""
    for found in list_entries(folder):
        if is_staging(found.name) and found.mtime < time.time() - ABANDONED_SECONDS:
            delete(f"{folder}/{found.name}")
