"""The files of a source, local or on HDFS."""

import errno
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from textknn import filesystem
from textknn.errors import InputError
from textknn.settings.reading import ReadSettings
from textknn.text.encoding import encoding_of

_IGNORED_FOLDER = re.compile(
    r"\..*|__MACOSX|__pycache__|_temporary|stop_?words"
    r"|\$RECYCLE\.BIN|System Volume Information|lost\+found"
)
_IGNORED_FILE = re.compile(
    r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|_success|_metadata|_common_metadata"
    r"|(readme([_-]..)?|licen[cs]e|copying|说明)(\.(txt|md|rst))?|dataset_(infos?|dict)\.json"
    # Word lists that are kept beside a corpus.
    r"|(.*[-_])?(stop[-_ ]?(words?|list)|user[-_]?dict|vocab)([-_].*)?(\.(txt|dat|dic))?"
    r"|.*(停用词|停用詞|停止词|自定义词典|用户词典).{0,3}\.txt"
    # Still being copied.
    r"|.*\.(_copying_|part|partial|filepart|crdownload|download|tmp)"
    # What a browser saves beside a page.
    r"|.*\.(css|js|ico|woff2?|ttf)",
    re.IGNORECASE,
)
_PAGE_ASSETS = re.compile(r"(.*)(?:_files|\.files)/")
CLASS_LISTS = ("class.txt", "classes.txt", "labels.txt")


class SourceFile(NamedTuple):
    """`name` is relative to the source or archive, with forward slashes. `mtime` is Unix time."""

    name: str
    size: int
    mtime: float
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    # Its path or URL. A file in an archive has none.
    location: str = ""


def list_files(source: str | Path, settings: ReadSettings | None = None) -> list[SourceFile]:
    """In name order, without the litter of operating systems or files still being copied."""
    return listing_of(source, settings or ReadSettings())[0]


def listing_of(
    source: str | Path, settings: ReadSettings
) -> tuple[list[SourceFile], list[SourceFile]]:
    """A source's files, and the lists of class names that go with them."""
    location = str(source)
    if not filesystem.is_remote(location):
        location = str(filesystem.local_path(location).expanduser())
    try:
        root = filesystem.entry(location) if str(source) else None
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        root = None
    if root is None:
        raise InputError(f"{str(source)[:200]}: no such file or folder")

    def file_at(path: str, found: filesystem.Entry) -> SourceFile:
        opener = partial(filesystem.open_file, path, "rb")
        return SourceFile(found.name, found.size, found.mtime, opener, path)

    def is_left_out(folder: str) -> bool:
        return bool(_IGNORED_FOLDER.fullmatch(folder)) or _matches(folder, settings.exclude)

    if root.is_folder:
        found = filesystem.walk(location, skip_folder=is_left_out)
        files = [file_at(f"{location}/{entry.name}", entry) for entry in found]
        files = wanted_files(files, settings.exclude)
        included = [f for f in files if not settings.include or _matches(f.name, settings.include)]
        return included, class_lists(files)
    beside = [location.removesuffix(root.name) + name for name in CLASS_LISTS if name != root.name]
    entries = {path: filesystem.entry(path) for path in beside if filesystem.exists(path)}
    lists = [file_at(path, entry) for path, entry in entries.items() if not entry.is_folder]
    return _with_readable_names([file_at(location, root)]), lists


def class_lists(files: list[SourceFile]) -> list[SourceFile]:
    return [file for file in files if file.name.rpartition("/")[2].lower() in CLASS_LISTS]


def wanted_files(files: list[SourceFile], exclude: Sequence[str]) -> list[SourceFile]:
    """The files of a folder or archive that are not litter, in name order."""
    pages = {
        file.name.rpartition(".")[0] for file in files if file.name.endswith((".html", ".htm"))
    }

    def is_wanted(file: SourceFile) -> bool:
        *folders, name = file.name.split("/")
        assets = _PAGE_ASSETS.match(file.name)
        return not (
            _IGNORED_FILE.fullmatch(name)
            or any(map(_IGNORED_FOLDER.fullmatch, folders))
            or (exclude and _matches(file.name, exclude))
            or (assets and assets[1] in pages)
        )

    # An archive can hold one name twice, and then the later file counts.
    by_name = {file.name: file for file in _with_readable_names(files)}
    return [by_name[name] for name in sorted(by_name) if is_wanted(by_name[name])]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    """Whether a pattern matches a file's path or name, or a folder that it is in, in any case."""
    path = f"/{name}/".lower()
    return any(fnmatchcase(path, f"*/{pattern.strip('/').lower()}/*") for pattern in patterns)


def _with_readable_names(files: list[SourceFile]) -> list[SourceFile]:
    """Names from Chinese Windows are not UTF-8. Python holds their bytes as lone surrogates."""
    foreign = {
        file.name: file.name.encode(errors="surrogateescape")
        for file in files
        if re.search("[\udc80-\udcff]", file.name)
    }
    if not foreign:
        return files
    codec = encoding_of(b"\n".join(foreign.values()))
    names = {name: raw.decode(codec, "replace") for name, raw in foreign.items()}
    return [file._replace(name=names.get(file.name, file.name)) for file in files]
