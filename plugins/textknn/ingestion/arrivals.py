"""Which of a source's files are new or changed, and no longer being written."""

import hashlib
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from textknn.readers.sources import SourceFile, list_files
from textknn.settings.corpus import CorpusSettings
from textknn.settings.reading import ReadSettings

# These settings choose the files, and change nothing in how one is read.
FILE_PATTERNS = {"include", "exclude"}
DIGEST_CHARACTERS = 12


@dataclass(frozen=True)
class Arrivals:
    # The names of all the source's files.
    listed: set[str]
    # The stamp of each file to read, by name.
    ready: dict[str, str]
    # How many new files are still being written.
    waiting: int


def find_arrivals(settings: CorpusSettings, seen: Mapping[str, str]) -> Arrivals:
    """Wait out the settling time if a new file is younger than it, then look again."""
    files = _listing(settings)
    current = marks(settings, _stamps(files))
    fresh = [file for file in files if seen.get(file.name) != current[file.name]]
    newest = max((file.mtime for file in fresh), default=0)
    # A file server's clock may be ahead of ours.
    pause = min(settings.settle_seconds, newest + settings.settle_seconds - time.time())
    ready = _stamps(fresh)
    if pause > 0:
        time.sleep(pause)
        now = stamps(settings)
        ready = {name: stamp for name, stamp in ready.items() if now.get(name) == stamp}
    return Arrivals(set(current), ready, len(fresh) - len(ready))


def stamps(settings: CorpusSettings) -> dict[str, str]:
    """The size and modification time of each of the source's files, by name."""
    return _stamps(_listing(settings))


def size_in(stamp: str) -> int:
    return int(stamp.partition(" ")[0])


def marks(settings: CorpusSettings, file_stamps: Mapping[str, str]) -> dict[str, str]:
    """Each stamp with the reading settings, so that a change to them reads the file again."""
    digest = reading_digest(settings)
    return {name: f"{stamp} {digest}" for name, stamp in file_stamps.items()}


def reading_digest(settings: CorpusSettings, without: Collection[str] = ()) -> str:
    """A digest of the reading settings that the user has set."""
    left_out = FILE_PATTERNS | set(without)
    reading = settings.part(ReadSettings).model_dump_json(exclude_defaults=True, exclude=left_out)
    return hashlib.sha256(reading.encode()).hexdigest()[:DIGEST_CHARACTERS]


def _listing(settings: CorpusSettings) -> list[SourceFile]:
    return list_files(settings.source, settings.part(ReadSettings))


def _stamps(files: list[SourceFile]) -> dict[str, str]:
    return {file.name: f"{file.size} {file.mtime!r}" for file in files}
