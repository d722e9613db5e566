"""What the local file system and HDFS have in common."""

from typing import NamedTuple

PRIVATE_FOLDER_MODE = 0o700


class Entry(NamedTuple):
    """A file or folder. `mtime` is in epoch seconds."""

    name: str
    size: int
    mtime: float
    is_folder: bool


class DamagedFile(OSError):
    """A stored file is missing, cut short or corrupt. Unlike an outage, this will not pass."""

    def __init__(self, location: str, problem: str) -> None:
        super().__init__(f"{location} {problem}")
        self.location = location
        self.problem = problem

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        """Lets the error travel between processes."""
        return type(self), (self.location, self.problem)
