"""Files out of archives. Nothing is unpacked under its own name, so no name is ever a path."""

import bz2
import gzip
import io
import lzma
import posixpath
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from textknn.errors import InputError, raise_any_outage
from textknn.languages import sentence
from textknn.readers.limits import Allowance
from textknn.readers.sources import SourceFile, wanted_files

_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_COMPRESSIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys((".gz", ".tgz"), gzip.open),
    **dict.fromkeys((".bz2", ".tbz2"), bz2.open),
    **dict.fromkeys((".xz", ".txz"), lzma.open),
}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError)
# The flags of a zip's member.
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_BLOCK_BYTES = 1 << 20


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVES)


def uncompressed_name(name: str) -> str:
    """a.csv for a.csv.gz."""
    stem, suffix = posixpath.splitext(name)
    return stem if suffix.lower() in _COMPRESSIONS and not is_archive(name) else name


@contextmanager
def opened(file: SourceFile, allowance: Allowance) -> Iterator[IO[bytes]]:
    """The file's bytes, uncompressed, where a reader can seek."""
    uncompress = _COMPRESSIONS.get(posixpath.splitext(file.name)[1].lower())
    with file.open() as stream:
        if uncompress:
            with _copied(partial(uncompress, stream), allowance) as copy:
                yield copy
        else:
            yield stream if stream.seekable() else io.BytesIO(stream.read())


def members_of(
    name: str, archive: IO[bytes], allowance: Allowance, exclude: Sequence[str]
) -> list[SourceFile]:
    """An uncompressed archive's files in name order. They can be read while it is open."""
    members = _zip_members if name.lower().endswith(".zip") else _tar_members
    files = []
    with damage_named():
        for path, size, opener in members(archive, allowance):
            parts = [part for part in path.replace("\\", "/").split("/") if part.strip(".")]
            files.append(SourceFile("/".join(parts), size, 0, partial(_copied, opener)))
    return wanted_files(files, exclude)


@contextmanager
def _copied(opener: Callable[[], Any], allowance: Allowance | None = None) -> Iterator[IO[bytes]]:
    with tempfile.SpooledTemporaryFile(_BLOCK_BYTES) as copy:
        with damage_named(), opener() as stream:
            while block := stream.read(_BLOCK_BYTES):
                if allowance:
                    allowance.spend(len(block))
                copy.write(block)
        copy.seek(0)
        yield copy


@contextmanager
def damage_named(*also: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into an InputError, but not a failing disk's."""
    complaints: tuple[type[Exception], ...] = (
        *_DAMAGE,
        NotImplementedError,
        UnicodeDecodeError,
        *also,
    )
    try:
        yield
    except complaints as error:
        raise_any_outage(error)
        raise InputError(
            sentence("it is damaged, cut short, locked or of another kind: %(error)s", error=error)
        ) from None


def _zip_members(file: IO[bytes], allowance: Allowance) -> Iterator[tuple[str, int, Any]]:
    archive = zipfile.ZipFile(file)
    for member in archive.infolist():
        if member.flag_bits & _ENCRYPTED:
            raise InputError(sentence("it needs a password. Unpack it first"))
        # zipfile never reads more of a member than its stated size.
        allowance.spend(member.file_size, files=1)
        # The original name, as Python 3.12 may have put a Unicode one in `filename`.
        name = member.orig_filename
        if not member.flag_bits & _UTF8_NAME:
            name = name.encode("cp437").decode(errors="surrogateescape")
        if member.file_size or not name.endswith(("/", "\\")):
            yield name, member.file_size, partial(archive.open, member)


def _tar_members(file: IO[bytes], allowance: Allowance) -> Iterator[tuple[str, int, Any]]:
    archive = tarfile.open(fileobj=file, encoding="utf-8")  # noqa: SIM115 (closes with `file`)
    for member in archive:
        # Only a sparse file is larger than the room that it takes in the tar.
        allowance.spend(member.size if member.issparse() else 0, files=1)
        if member.isfile():
            yield member.name, member.size, partial(archive.extractfile, member)
