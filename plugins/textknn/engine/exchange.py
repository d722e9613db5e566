"""A private folder through which Spark's driver and its Python workers pass values.

What goes through Java is copied several times, and a collected result must fit in its heap.
"""

import io
import pickle
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from textknn import filesystem


def pack(table: pa.Table) -> bytes:
    sink = io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def unpack(packed: bytes) -> pa.Table:
    return pa.ipc.open_stream(packed).read_all()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # Arrow's own way would store all of the table that a slice is from.
        return (unpack, (pack(value),)) if isinstance(value, pa.Table) else NotImplemented


@dataclass(frozen=True)
class Exchange:
    """Only the driver makes and deletes the folder. Its files need not survive a crash."""

    folder: str

    def keep(self, value: Any) -> str:
        """Store a value under a new name, which is returned."""
        return self._write([value])

    def load(self, name: str) -> Any:
        (value,) = self._read(name)
        return value

    def post(self, name: str, values: Iterable[Any]) -> None:
        """Store values that appear together or not at all. A second post changes nothing."""
        written = self._write(values)
        if not filesystem.exists(f"{self.folder}/{name}"):
            filesystem.move(f"{self.folder}/{written}", f"{self.folder}/{name}")

    def take(self, name: str) -> Iterator[Any]:
        """The values of a post, one at a time, and for the last time."""
        yield from self._read(name)
        filesystem.delete(f"{self.folder}/{name}")

    def discard(self) -> None:
        """Delete the folder, with all that is still in it."""
        filesystem.delete(self.folder)

    def _write(self, values: Iterable[Any]) -> str:
        if not filesystem.exists(self.folder):
            raise OSError(f"An executor cannot reach {self.folder}. All must reach the lake.")
        name = uuid.uuid4().hex
        location = f"{self.folder}/{name}"
        if filesystem.is_remote(location):
            opened = filesystem.open_file(location, "wb")
        else:
            opened = filesystem.local_path(location).open("wb")
        with opened as file:
            for value in values:
                _Pickler(file, pickle.HIGHEST_PROTOCOL).dump([value])
            # With this at its end, a file that was cut short cannot pass for a shorter one.
            pickle.dump([], file)
        return name

    def _read(self, name: str) -> Iterator[Any]:
        with filesystem.open_file(f"{self.folder}/{name}", "rb") as file:
            while boxed := pickle.load(file):
                yield boxed[0]
