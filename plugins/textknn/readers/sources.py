"""The files of a source, local or on HDFS."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from textknn.errors import InputError
from textknn.filesystem import is_remote, locate

_IGNORED_FOLDER = re.compile(r"\..*|__MACOSX|__pycache__|_temporary|\$RECYCLE\.BIN")
_IGNORED_FILE = re.compile(
    r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|_success|_metadata|_common_metadata"
    r"|(readme([_-]..)?|licen[cs]e|copying|说明)(\.(txt|md|rst))?|dataset_(infos?|dict)\.json"
    # Still being copied.
    r"|.*\.(_copying_|part|partial|filepart|crdownload|download|tmp)"
    # What a browser saves beside a page.
    r"|.*\.(css|js|ico|woff2?|ttf)",
    re.IGNORECASE,
)
_PAGE_ASSETS = re.compile(r"(.*)(?:_files|\.files)/")
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class SourceFile(NamedTuple):
    """`name` is relative to the source, with forward slashes. `mtime` is in epoch seconds."""

    name: str
    size: int
    mtime: float


@dataclass(frozen=True)
class Entry:
    """A file to read, on its own or out of an archive."""

    name: str
    size: int
    open: Opener


class Listing(NamedTuple):
    files: list[SourceFile]
    open: Callable[[str], AbstractContextManager[IO[bytes]]]
    is_one_file: bool

    def entries(self) -> list[Entry]:
        return [Entry(file.name, file.size, partial(self.open, file.name)) for file in self.files]


def list_files(source: str | Path) -> list[SourceFile]:
    """In name order, without the litter of operating systems or files still being copied."""
    return listing_of(source).files


def listing_of(source: str | Path) -> Listing:
    return _remote(str(source)) if is_remote(source) else _local(source)


def wanted_names(names: list[str]) -> set[str]:
    pages = {name.rpartition(".")[0] for name in names if name.endswith((".html", ".htm"))}

    def is_wanted(name: str) -> bool:
        *folders, file = name.split("/")
        assets = _PAGE_ASSETS.match(name)
        return not (
            _IGNORED_FILE.fullmatch(file)
            or any(map(_IGNORED_FOLDER.fullmatch, folders))
            or (assets and assets[1] in pages)
        )

    return set(filter(is_wanted, names))


def readable_names(raw: list[bytes]) -> list[str]:
    """File names are bytes, and those that come from Chinese Windows are not UTF-8."""
    from textknn.text.encoding import encoding_of

    names = [name.decode(errors="replace") for name in raw]
    foreign = [index for index, name in enumerate(names) if "\ufffd" in name]
    if foreign:
        codec = encoding_of(b"\n".join(raw[index] for index in foreign))
        for index in foreign:
            names[index] = raw[index].decode(codec, "replace")
    return names


def _kept(files: list[SourceFile]) -> list[SourceFile]:
    wanted = wanted_names([file.name for file in files])
    return sorted(file for file in files if file.name in wanted)


def _local(source: str | Path) -> Listing:
    root = Path(str(source).removeprefix("file://")).expanduser()
    if not str(source) or not os.path.exists(root):  # noqa: PTH110 (Path raises on a long name)
        raise InputError(f"{str(source)[:200]}: no such file or folder")
    is_one_file = not root.is_dir()
    found = [(root.name, str(root), root.stat())] if is_one_file else list(_walk(str(root), "", ()))
    names = readable_names([os.fsencode(name) for name, _, _ in found])
    paths = {name: path for name, (_, path, _) in zip(names, found, strict=True)}
    files = [
        SourceFile(name, stat.st_size, stat.st_mtime)
        for name, (_, _, stat) in zip(names, found, strict=True)
    ]

    def open_file(name: str) -> IO[bytes]:
        return (Path(paths[name]) if name in paths else root.parent / name).open("rb")

    return Listing(files if is_one_file else _kept(files), open_file, is_one_file)


def _walk(
    folder: str, prefix: str, above: tuple[str, ...]
) -> Iterator[tuple[str, str, os.stat_result]]:
    """Links are followed, unless they lead back to a folder above."""
    real = os.path.realpath(folder)
    if real in above:
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir() and not _IGNORED_FOLDER.fullmatch(entry.name):
                yield from _walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
            elif entry.is_file():
                yield prefix + entry.name, entry.path, entry.stat()


class _RemoteFile(io.RawIOBase):
    """An HDFS file has no `readinto`, without which it can't be buffered, or read by line."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(offset, whence)
        return self._file.tell()

    def close(self) -> None:
        self._file.close()
        super().close()


def _remote(source: str) -> Listing:
    system, root = locate(source)
    root = root.rstrip("/")
    if not system.exists(root or "/"):
        raise InputError(f"{source}: no such file or folder")
    is_one_file = system.isfile(root or "/")
    found = {root: system.info(root)} if is_one_file else system.find(root or "/", detail=True)
    base = root.rpartition("/")[0] if is_one_file else root
    files = [
        SourceFile(path.removeprefix(base + "/"), info["size"], system.modified(path).timestamp())
        for path, info in found.items()
    ]

    def open_file(name: str) -> IO[bytes]:
        return io.BufferedReader(_RemoteFile(system.open(f"{base}/{name}", "rb")), 1 << 20)

    return Listing(files if is_one_file else _kept(files), open_file, is_one_file)
