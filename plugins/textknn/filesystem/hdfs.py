"""The operations of `textknn.filesystem` on HDFS, through hdfs-native, which needs no JVM.

Its fsspec wrapper is not used: that cuts names at `#`, `?` and `;`, lowers the case of a name
service, and reads a failed listing as an empty one.
"""

import errno
import functools
import io
import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from hdfs_native import Client, FileReader, FileStatus, FileWriter, WriteOptions

from textknn.filesystem.base import PRIVATE_FOLDER_MODE, Entry

BUFFER_BYTES = 1 << 20
# HDFS leaves the umask to its clients, and hdfs-native applies none. So a new file or folder gets
# these rights, less any that the folder around it lacks.
USUAL_FOLDER_MODE = 0o755
USUAL_FILE_MODE = 0o644
OWNER_READ_WRITE = 0o600


def _split(url: str) -> tuple[str, str]:
    """A URL's cluster and its path. As in Hadoop, every character of the path is literal."""
    scheme, _, rest = url.partition("://")
    authority, _, path = rest.partition("/")
    return f"{scheme.lower()}://{authority}", posixpath.normpath("/" + path.lstrip("/"))


def _parent(url: str) -> str:
    cluster, path = _split(url)
    return cluster + posixpath.dirname(path)


@functools.cache
def _client(cluster: str, process_id: int) -> Client:
    """One client for each cluster and process, because its threads do not survive a fork."""
    return Client(cluster)


@contextmanager
def _naming_errors(url: str) -> Iterator[None]:
    """Give each of hdfs-native's failures the URL and an errno, as a local one has."""
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), url) from None
    except (OSError, RuntimeError) as error:
        # The NameNode's own errors come with a Java stack trace.
        cause = str(error).partition("\n")[0]
        denied = isinstance(error, PermissionError) or "AccessControlException" in str(error)
        raise OSError(errno.EACCES if denied else errno.EIO, f"HDFS: {cause}", url) from error


@contextmanager
def _reaching(url: str) -> Iterator[tuple[Client, str]]:
    """The client and the path for a URL."""
    cluster, path = _split(url)
    try:
        client = _client(cluster, os.getpid())
    except (OSError, RuntimeError, ValueError) as error:
        # Even a FileNotFoundError is about the configuration here, and not about the URL's file.
        raise OSError(errno.EIO, f"HDFS: {error}", url) from error
    with _naming_errors(url):
        yield client, path


def _as_entry(status: FileStatus) -> Entry:
    seconds = status.modification_time / 1000
    return Entry(posixpath.basename(status.path), status.length, seconds, status.isdir)


def entry(url: str) -> Entry:
    with _reaching(url) as (client, path):
        return _as_entry(client.get_file_info(path))


def list_entries(url: str) -> list[Entry]:
    with _reaching(url) as (client, path):
        statuses = list(client.list_status(path))
    # HDFS lists a file as a folder that holds that file.
    if len(statuses) == 1 and not entry(url).is_folder:
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), url)
    return [_as_entry(status) for status in statuses]


class _Reader(io.RawIOBase):
    """hdfs-native's reader has no `readinto`, without which it cannot be buffered."""

    def __init__(self, file: FileReader, url: str) -> None:
        self._file = file
        self._url = url

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._read(-1)

    def _read(self, size: int) -> bytes:
        with _naming_errors(self._url):
            return self._file.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._file.tell(), os.SEEK_END: self._file.size}
        if origins[whence] + offset < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self._url)
        # hdfs-native panics at a position past the end.
        self._file.seek(min(origins[whence] + offset, self._file.size))
        return self._file.tell()


class _Writer(io.RawIOBase):
    """hdfs-native's writer, with errors that name the file and a position for those who ask."""

    def __init__(self, file: FileWriter, url: str) -> None:
        self._file = file
        self._url = url
        self._position = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with _naming_errors(self._url):
            written = self._file.write(bytes(data))
        self._position += written
        return written

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _naming_errors(self._url):
                self._file.close()


def open_to_read(url: str) -> BinaryIO:
    with _reaching(url) as (client, path):
        return io.BufferedReader(_Reader(client.read(path), url), BUFFER_BYTES)


def open_to_write(url: str) -> BinaryIO:
    make_folder(_parent(url), private=False)
    file_mode = USUAL_FILE_MODE & mode(_parent(url)) | OWNER_READ_WRITE
    with _reaching(url) as (client, path):
        file = client.create(path, WriteOptions(permission=file_mode, overwrite=True))
    return io.BufferedWriter(_Writer(file, url), BUFFER_BYTES)


def make_folder(url: str, private: bool) -> None:
    with suppress(FileNotFoundError):
        if entry(url).is_folder:
            return
    make_folder(_parent(url), private)
    shared_rights = 0 if private else USUAL_FOLDER_MODE & mode(_parent(url))
    with _reaching(url) as (client, path):
        client.mkdirs(path, PRIVATE_FOLDER_MODE | shared_rights)


def mode(url: str) -> int:
    with _reaching(url) as (client, path):
        return client.get_file_info(path).permission


def set_mode(url: str, new_mode: int) -> None:
    with _reaching(url) as (client, path):
        client.set_permission(path, new_mode)


def move(source: str, target: str) -> None:
    with _reaching(source) as (client, path):
        client.rename(path, _split(target)[1], overwrite=True)


def delete(url: str) -> None:
    with _reaching(url) as (client, path):
        client.delete(path, recursive=True)


def sync_folder(url: str) -> None:
    """Nothing is left to do: closing a file waits until every replica has it."""
