"""The largest inputs that are taken. docs/corpora.md states each."""

from textknn.errors import InputError
from textknn.languages import sentence

MAX_DOCUMENT_BYTES = 32 << 20
MAX_CLASSES = 1000
MAX_COLUMNS = 2000
# Of one JSON value that is not a list, such as {"data": [...]}, which is parsed whole.
MAX_JSON_CHARACTERS = 256 << 20
# Of a table in a web page, which is parsed whole.
MAX_WHOLE_BYTES = 256 << 20
# Of a sheet, up to its last row and column. Whichever allows more applies.
MAX_EMPTY_CELLS, MAX_EMPTY_PER_FILLED = 5_000_000, 100
MAX_ARCHIVE_DEPTH = 3
MAX_ARCHIVE_FILES = 2_000_000
UNPACKED_BYTES = 1 << 30
# Real text packs about 3 to 1, so only a bomb unpacks to this many times its size.
MAX_PACKING_RATIO = 100
# Among at least so many documents, labels are ids if there are more of them than this share.
ENOUGH_DOCUMENTS, ID_LIKE_SHARE = 30, 0.9

TOO_LONG = sentence(
    "longer than the limit of %(limit)s MB for one document", limit=MAX_DOCUMENT_BYTES >> 20
)


class Allowance:
    """How much one file of the source may unpack to, with every archive inside it."""

    def __init__(self, packed_bytes: int) -> None:
        self.limit = max(UNPACKED_BYTES, MAX_PACKING_RATIO * min(packed_bytes, UNPACKED_BYTES))
        self.used = self.files = 0

    def spend(self, size: int, files: int = 0) -> None:
        self.used += size
        self.files += files
        if self.used > self.limit:
            raise InputError(
                sentence(
                    "it unpacks to more than %(limit)s GB, the limit for an archive of its size. "
                    "If that is meant, unpack it first",
                    limit=f"{self.limit / (1 << 30):.3g}",
                )
            )
        if self.files > MAX_ARCHIVE_FILES:
            raise InputError(
                sentence(
                    "it holds more than %(limit)s files, the limit", limit=f"{MAX_ARCHIVE_FILES:,}"
                )
            )


def check_class_count(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise InputError(
            sentence(
                "there are more than %(limit)s different labels, the limit for classes. If that "
                "column is an id or a text, name the right one with --label-column",
                limit=f"{MAX_CLASSES:,}",
            )
        )


def check_classes(classes: int, documents: int) -> None:
    """Refuse labels that can't be classes to learn: too many, or nearly one for each document."""
    check_class_count(classes)
    if documents >= ENOUGH_DOCUMENTS and classes > ID_LIKE_SHARE * documents:
        raise InputError(
            sentence(
                "%(documents)s documents have %(labels)s different labels, so that column looks "
                "like an id. Name the column of classes with --label-column",
                documents=f"{documents:,}",
                labels=f"{classes:,}",
            )
        )
