"""Which of a source's files are new or changed, and no longer being written."""

import hashlib
import time
from dataclasses import dataclass

from textknn.readers.sources import SourceFile, list_files
from textknn.settings.corpus import CorpusSettings
from textknn.settings.reading import ReadSettings


@dataclass(frozen=True)
class Arrivals:
    listed: set[str]
    # The stamp of each file to read, by name.
    ready: dict[str, str]
    waiting: int


def find_arrivals(settings: CorpusSettings, known: dict[str, str]) -> Arrivals:
    """Wait out the settling time if a new file is younger than it, then look again."""
    files = list_files(settings.source)
    fresh = {
        name: stamp for name, stamp in _stamps(settings, files).items() if known.get(name) != stamp
    }
    newest = max((file.mtime for file in files if file.name in fresh), default=0)
    # A file server's clock may be ahead of ours.
    pause = min(settings.settle_seconds, newest + settings.settle_seconds - time.time())
    ready = fresh
    if pause > 0:
        time.sleep(pause)
        ready = unchanged(settings, fresh)
    return Arrivals({file.name for file in files}, ready, len(fresh) - len(ready))


def unchanged(settings: CorpusSettings, stamps: dict[str, str]) -> dict[str, str]:
    now = _stamps(settings, list_files(settings.source))
    return {name: stamp for name, stamp in stamps.items() if now.get(name) == stamp}


def same_bytes(stamp: str, other: str | None) -> bool:
    """Whether two stamps differ at most in how the file is read."""
    return other is not None and stamp.split()[:2] == other.split()[:2]


def _stamps(settings: CorpusSettings, files: list[SourceFile]) -> dict[str, str]:
    """A stamp covers the reading settings too, so that a change to them reads the file again."""
    reading = settings.part(ReadSettings).model_dump_json(exclude_defaults=True)
    digest = hashlib.sha256(reading.encode()).hexdigest()[:12]
    return {file.name: f"{file.size} {file.mtime!r} {digest}" for file in files}
