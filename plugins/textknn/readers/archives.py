"""Files out of archives. They are unpacked under numbers, so no name in one is ever a path."""

import bz2
import gzip
import lzma
import posixpath
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from textknn.errors import InputError
from textknn.readers.limits import MAX_ARCHIVE_FILES, max_unpacked_bytes
from textknn.readers.sources import Entry, readable_names, wanted_names

_TARS = (".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)
_UTF8_NAMES, _ENCRYPTED = 0x800, 0x1


class Allowance:
    """How much one file of the source may unpack to, with every archive inside it."""

    def __init__(self, packed_bytes: int) -> None:
        self.limit = max_unpacked_bytes(packed_bytes)
        self.used = self.files = 0

    def spend(self, size: int, files: int = 0) -> None:
        self.used += size
        self.files += files
        if self.used > self.limit:
            raise InputError(
                f"it unpacks to more than {self.limit / (1 << 30):.3g} GB, the limit for an "
                "archive of its size. If that is meant, unpack it first"
            )
        if self.files > MAX_ARCHIVE_FILES:
            raise InputError(f"it holds more than {MAX_ARCHIVE_FILES:,} files, the limit")


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_TARS))


def uncompressed_name(name: str) -> str:
    """a.csv for a.csv.gz."""
    stem, suffix = posixpath.splitext(name)
    return stem if suffix.lower() in _COMPRESSIONS and not is_archive(name) else name


@contextmanager
def opened(entry: Entry, allowance: Allowance) -> Iterator[IO[bytes]]:
    """The file's bytes, uncompressed, where a reader can seek."""
    with entry.open() as file:
        if uncompressed_name(entry.name) == entry.name and file.seekable():
            yield file
            return
        uncompress = _COMPRESSIONS.get(posixpath.splitext(entry.name)[1].lower(), lambda file: file)
        with tempfile.TemporaryFile() as copy:
            with _damage_named(), uncompress(file) as stream:
                while block := stream.read(1 << 20):
                    allowance.spend(len(block) if stream is not file else 0)
                    copy.write(block)
            copy.seek(0)
            yield copy


@contextmanager
def unpacked(archive: Entry, allowance: Allowance) -> Iterator[list[Entry]]:
    """An archive's files in name order. They are there until the block ends."""
    members = _zip_members if archive.name.lower().endswith(".zip") else _tar_members
    with tempfile.TemporaryDirectory(prefix="textknn-") as folder:
        raw_names = []
        with archive.open() as file, _damage_named():
            for number, (name, member) in enumerate(members(file, allowance)):
                raw_names.append(name)
                with Path(folder, str(number)).open("wb") as copy:
                    while block := member.read(1 << 20):
                        copy.write(block)
        names = [_inside(name) for name in readable_names(raw_names)]
        paths = {name: Path(folder, str(number)) for number, name in enumerate(names)}
        yield [
            Entry(name, paths[name].stat().st_size, partial(_open, paths[name]))
            for name in sorted(wanted_names(names))
        ]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _inside(name: str) -> str:
    parts = name.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, EOFError, NotImplementedError, UnicodeDecodeError, OSError) as error:
        # bz2 reports damage as an OSError, but with none of the system's error numbers.
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(f"it is damaged, cut short or packed in an unknown way: {error}") from None


def _zip_members(file: IO[bytes], allowance: Allowance) -> Iterator[tuple[bytes, IO[bytes]]]:
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        # zipfile never reads more of a member than its stated size.
        allowance.spend(sum(member.file_size for member in members), len(members))
        for member in members:
            if member.flag_bits & _ENCRYPTED:
                raise InputError("it needs a password. Unpack it first")
            # The original name, as Python 3.12 may have put a Unicode one in `filename`.
            name = member.orig_filename.encode(
                "utf-8" if member.flag_bits & _UTF8_NAMES else "cp437"
            )
            if not name.endswith(b"\\") or member.file_size:
                with archive.open(member) as stream:
                    yield name, stream


def _tar_members(file: IO[bytes], allowance: Allowance) -> Iterator[tuple[bytes, IO[bytes]]]:
    with tarfile.open(fileobj=file, encoding="utf-8") as archive:
        for member in archive:
            allowance.spend(member.size, 1)
            if member.isfile() and (stream := archive.extractfile(member)):
                yield member.name.encode(errors="surrogateescape"), stream
