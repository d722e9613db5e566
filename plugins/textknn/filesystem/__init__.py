"""Local paths and `hdfs://` URLs behind one interface.

No function here reads a failure as "empty" or "not found". FileNotFoundError means that the file
system answered and has no such name. Any other failure is another OSError that names the location.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, Literal

from textknn.errors import InputError
from textknn.filesystem import local
from textknn.filesystem.base import PRIVATE_FOLDER_MODE, DamagedFile, Entry
from textknn.filesystem.local import local_path

__all__ = [
    "DamagedFile",
    "Entry",
    "delete",
    "entry",
    "exists",
    "is_remote",
    "list_entries",
    "list_folder",
    "local_path",
    "make_folder",
    "make_private",
    "move",
    "open_file",
    "sync_folder",
    "walk",
]

Location = str | Path
HDFS_SCHEMES = ("hdfs", "viewfs")
URL_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
URL_CREDENTIALS = re.compile(r"(?<=://)[^/@]*:.*@")
GROUP_AND_OTHERS = 0o077


def is_remote(location: Location) -> bool:
    """Whether a location is on HDFS. A URL of any other service is refused."""
    url = URL_SCHEME.match(str(location))
    if url is None or url[1] == "file":
        return False
    if url[1].lower() in HDFS_SCHEMES:
        return True
    raise InputError(
        f"{URL_CREDENTIALS.sub('', str(location))}: {url[0]} is not supported. "
        "Use a local path, a mounted folder or an hdfs:// URL."
    )


def _system(location: Location) -> ModuleType:
    if not is_remote(location):
        return local
    from textknn.filesystem import hdfs

    return hdfs


def entry(location: Location) -> Entry:
    """The size, time and kind of a file or folder."""
    return _system(location).entry(str(location))


def exists(location: Location) -> bool:
    try:
        entry(location)
    except FileNotFoundError:
        return False
    return True


def list_entries(folder: Location) -> list[Entry]:
    """What a folder holds, in name order. The folder must exist."""
    return sorted(_system(folder).list_entries(str(folder)))


def list_folder(folder: Location) -> list[str]:
    """The names in a folder, in order, or none if there is no such folder."""
    try:
        return [found.name for found in list_entries(folder)]
    except FileNotFoundError:
        return []


def walk(
    folder: Location, skip_folder: Callable[[str], object] = lambda _: False
) -> Iterator[Entry]:
    """Every file under a folder, named by its path from there. The folder must exist.

    A subfolder whose name `skip_folder` accepts is not entered. Links are followed, unless they
    lead back to a folder above.
    """
    return _walk(str(folder), "", skip_folder, above=())


def _walk(
    folder: str, prefix: str, skip_folder: Callable[[str], object], above: tuple[str, ...]
) -> Iterator[Entry]:
    real = folder if is_remote(folder) else str(local_path(folder).resolve())
    if real in above:
        return
    for found in list_entries(folder):
        name = prefix + found.name
        if not found.is_folder:
            yield found._replace(name=name)
        elif not skip_folder(found.name):
            yield from _walk(f"{folder}/{found.name}", f"{name}/", skip_folder, (*above, real))


def open_file(location: Location, mode: Literal["rb", "wb"]) -> AbstractContextManager[BinaryIO]:
    """A buffered file for a `with` block.

    Writing makes the folder too, and the file is complete and durable when the block ends.
    """
    system = _system(location)
    opener = system.open_to_read if mode == "rb" else system.open_to_write
    return opener(str(location))


def make_folder(folder: Location, private: bool = False) -> None:
    """Make a folder and those above it. Any that exist keep their rights."""
    _system(folder).make_folder(str(folder), private)


def make_private(folder: Location) -> None:
    """Close a folder, and so all that it holds, to everyone but its owner. Makes it if need be."""
    system = _system(folder)
    system.make_folder(str(folder), private=True)
    if system.mode(str(folder)) & GROUP_AND_OTHERS:
        system.set_mode(str(folder), PRIVATE_FOLDER_MODE)


def move(source: Location, target: Location) -> None:
    """Rename in one step. A file replaces a file, and a folder replaces only an empty folder."""
    _system(source).move(str(source), str(target))


def delete(location: Location) -> None:
    """Delete a file, or a folder with all that it holds, if it is there."""
    _system(location).delete(str(location))


def sync_folder(folder: Location) -> None:
    """Make durable the files that another program has written into a folder."""
    _system(folder).sync_folder(str(folder))
