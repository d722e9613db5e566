"""A private folder through which Spark's driver and its Python workers pass values.

Java would convert a table value by value. Through a file it goes as it is.
"""

import pickle
import uuid
from dataclasses import dataclass
from typing import Any

from textknn import filesystem


@dataclass(frozen=True)
class Exchange:
    """Only the driver makes and deletes the folder. Its files need not survive a crash."""

    folder: str

    def keep(self, value: Any) -> str:
        """Store a value under a new name, which is returned."""
        if not filesystem.exists(self.folder):
            raise OSError(f"A worker cannot reach {self.folder}, and every executor must")
        name = uuid.uuid4().hex
        location = f"{self.folder}/{name}"
        if filesystem.is_remote(location):
            opened = filesystem.open_file(location, "wb")
        else:
            opened = filesystem.local_path(location).open("wb")
        with opened as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        return name

    def post(self, name: str, value: Any) -> None:
        """Store a value that appears whole or not at all. A task's second attempt changes none."""
        if not filesystem.exists(f"{self.folder}/{name}"):
            filesystem.move(f"{self.folder}/{self.keep(value)}", f"{self.folder}/{name}")

    def load(self, name: str) -> Any:
        with filesystem.open_file(f"{self.folder}/{name}", "rb") as file:
            return pickle.load(file)

    def take(self, name: str) -> Any:
        """Load a value for the last time."""
        value = self.load(name)
        filesystem.delete(f"{self.folder}/{name}")
        return value
