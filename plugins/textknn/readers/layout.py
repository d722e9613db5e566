"""What the names of files and folders say: which are classes, and what a text file holds."""

import functools
import itertools
import posixpath
import re
from dataclasses import dataclass

from textknn.labels import path_of
from textknn.readers.archives import is_archive, uncompressed_name
from textknn.readers.dates import day_in_path
from textknn.readers.labels import as_level
from textknn.readers.recipe import Place, TextForm, TextKind
from textknn.readers.sources import SourceFile, class_lists
from textknn.settings.reading import ReadSettings
from textknn.text.chinese import CHINESE

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".et", ".ett", ".xltx")
DELIMITED = (".csv", ".tsv", ".tab")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
PAGES = (".html", ".htm", ".shtml", ".xhtml")
_UNREAD_SUFFIXES = (
    ".pdf .doc .docx .ppt .pptx .wps .odt .rtf .epub .mht .eml .xml .yaml .yml .toml .ini "
    ".png .jpg .jpeg .gif .bmp .webp .svg .tif .tiff .heic .mp3 .wav .m4a .mp4 .avi .mov .rar .7z "
    ".zst .lz4 .snappy .orc .avro .arrow .feather .npy .npz .pkl .pickle .pt .h5 .bin .db .sqlite "
    ".exe .dll .so .lnk .url .py .pyc .ipynb .sh .bat .bak"
)
_UNREAD = frozenset(_UNREAD_SUFFIXES.split())
_OTHER_FORMATS = {*WORKBOOKS, *DELIMITED, *JSON, *PARQUET, *PAGES, *_UNREAD}
_SPLIT = re.compile(
    r"(.*[-_. ])?(train(ing)?|test(ing)?|dev|val|valid(ation)?|eval)([-_. ].*|\d*|set)"
    r"|(训练|测试|验证|訓練|測試|驗證)(集|数据|语料)?",
    re.IGNORECASE,
)
_NO_CLASS = re.compile(r"unlabell?ed|unsup|未分类|未分類|待分类|未标注|无标签", re.IGNORECASE)
_DATE_PARTS = re.compile(r"(?<![^/])(19|20)\d\d/\d\d?/\d\d?(?![^/])")
# pos, C3-Art and 体育 are classes. a, doc17 and a headline are the names of documents.
_CLASS_NAME = re.compile(
    rf"(?P<latin>[A-Za-z][A-Za-z_ &-]{{1,24}})|(?P<fudan>C\d+-[A-Za-z]+)"
    rf"|(?P<chinese>{CHINESE}{{1,5}})"
)
# Names of that shape which are far likelier to be a note, or one month's export.
_NOT_A_CLASS = re.compile(
    r"notes?|todo|memo|(change)?log|te?mp|备注|笔记|备忘录?|.*说明|[一二三四五六七八九十]+月份?",
    re.IGNORECASE,
)
_MOST_CLASS_FILES = 200


@functools.lru_cache(maxsize=16)  # Reading one file asks many times.
def suffix_of(name: str) -> str:
    """In lower case, under any compression. A number, as in part.001, is no suffix."""
    suffix = posixpath.splitext(uncompressed_name(name))[1].lower()
    return suffix if re.fullmatch(r"\.[a-z0-9]{1,8}", suffix) and not suffix[1:].isdigit() else ""


def stem_of(name: str) -> str:
    file = posixpath.basename(uncompressed_name(name))
    return file[: len(file) - len(suffix_of(name))].strip()


def is_plain_text(name: str) -> bool:
    """Text comes under any suffix, such as .train, .seg or none."""
    return suffix_of(name) not in _OTHER_FORMATS and not is_archive(name)


def is_split(name: str) -> bool:
    """Whether a name is that of a data set's split, such as train, dev or 测试集."""
    return bool(_SPLIT.fullmatch(name))


@functools.lru_cache(maxsize=4096)
def folder_label(folder: str) -> str | None:
    """The innermost folder that is not a date or a half of a split."""
    named = _named_folders(folder)
    return named[-1] if named and not _NO_CLASS.fullmatch(named[-1]) else None


@functools.lru_cache(maxsize=4096)
def folder_path(folder: str) -> str | None:
    """Nested folders as a class with levels. A folder such as unlabelled/ ends the path."""
    levels = itertools.takewhile(lambda name: not _NO_CLASS.fullmatch(name), _named_folders(folder))
    return path_of(map(as_level, levels)) or None


def _named_folders(folder: str) -> list[str]:
    parts = [part.strip() for part in _DATE_PARTS.sub("", folder).split("/")]
    return [part for part in parts if part and not is_split(part) and not day_in_path(part)]


@dataclass(frozen=True)
class Layout:
    """How to take the plain text files of one folder or archive."""

    form: TextForm
    in_one_place: bool
    # The folders that hold class folders.
    above_classes: frozenset[str]

    @classmethod
    def of(
        cls, files: list[SourceFile], settings: ReadSettings, place: Place, form: TextForm | None
    ) -> "Layout":
        """With no settled `form`, the names suggest one."""
        names, lists = [file.name for file in files], {file.name for file in class_lists(files)}
        plain = [name for name in names if is_plain_text(name) and name not in lists]
        labels = {folder_label(posixpath.dirname(name)) for name in plain}
        folders = map(posixpath.split, set(map(posixpath.dirname, names)))
        above = frozenset(parent for parent, folder in folders if folder_label(folder))
        if form is None:
            stems = sorted({stem for stem in map(stem_of, plain) if _could_be_class(stem)})
            is_alone = len(plain) == 1 and (len(names) == 1 or "/" not in plain[0])
            kind = _kind_of(stems, labels, is_alone, settings)
            form = TextForm(place, kind, tuple(stems) if kind == "class files" else ())
        return cls(form, len(labels) <= 1, above)

    @property
    def by_line(self) -> bool:
        return self.form.kind != "documents"

    def fits_the_classes(self, name: str) -> bool:
        """Whether a later file's name is like those of the class files, if there are any."""
        stem, classes = stem_of(name), self.form.classes
        if not classes or stem in classes or not _could_be_class(stem):
            return True
        return _style_of(stem) in set(map(_style_of, classes))

    def holds_rows(self, name: str) -> bool:
        """Whether the names alone show that a text file is not one document."""
        return self.by_line or is_split(stem_of(name)) or is_split(suffix_of(name)[1:])

    def is_in_class_folder(self, name: str) -> bool:
        return not self.in_one_place and self.document_label(name) is not None

    def document_label(self, name: str) -> str | None:
        """Beside bus/ and plane/, train/ is a class and not half of a split."""
        parent, folder = posixpath.split(posixpath.dirname(name))
        is_class = parent in self.above_classes and is_split(folder)
        return folder.strip() if is_class else folder_label(posixpath.dirname(name))

    def line_label(self, name: str) -> str | None:
        if self.form.kind == "class files":
            return stem_of(name) if _could_be_class(stem_of(name)) else None
        return None if is_split(stem_of(name)) else folder_label(posixpath.dirname(name))


def _kind_of(
    stems: list[str], folder_labels: set[str | None], is_alone: bool, settings: ReadSettings
) -> TextKind:
    """What text files hold, from the names that could be classes and the folders they are in."""
    in_one_place = len(folder_labels) <= 1
    are_classes = len(stems) <= _MOST_CLASS_FILES and all(map(_CLASS_NAME.fullmatch, stems))
    is_one_in_class_folder = len(stems) == 1 and any(folder_labels)
    by_line = in_one_place and (is_alone or are_classes) and not is_one_in_class_folder
    if settings.text_files == "documents":
        return "documents"
    if "file" in settings.label_columns:
        return "class files"
    if by_line or settings.text_files == "lines":
        return "class files" if in_one_place and len(stems) > 1 else "lines"
    return "documents"


def class_tables(files: list[SourceFile]) -> list[SourceFile]:
    """A source's files, if they are all tables that are named like classes, in no class folder."""
    tables = [file for file in files if suffix_of(file.name) not in _UNREAD]
    stems = {stem_of(file.name) for file in tables}
    are_named_so = 1 < len(stems) <= _MOST_CLASS_FILES and all(map(is_class_name, stems))
    are_loose_tables = are_named_so and all(
        suffix_of(file.name) in WORKBOOKS + DELIMITED + JSON
        and not folder_label(posixpath.dirname(file.name))
        for file in tables
    )
    return tables if are_loose_tables else []


def is_class_name(stem: str | None) -> bool:
    return bool(stem and _could_be_class(stem) and _style_of(stem))


def _style_of(stem: str) -> str | None:
    """Which sort of class name this is, or None if it is no usual one."""
    match = None if _NOT_A_CLASS.fullmatch(stem) else _CLASS_NAME.fullmatch(stem)
    return match.lastgroup if match else None


def _could_be_class(stem: str) -> bool:
    """Whether a file's name is neither a split's, nor a date, nor a word for unlabelled."""
    return not (is_split(stem) or _NO_CLASS.fullmatch(stem) or day_in_path(stem))
