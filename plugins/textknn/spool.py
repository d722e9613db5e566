"""Batches put by for a second pass, in bounded memory."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Self

import pyarrow as pa

MEMORY_BYTES = 128 << 20


class Spool:
    """The first batches stay in memory, and the rest go to a file that has no name on disk."""

    def __init__(self) -> None:
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._spilled_sizes: list[int] = []
        self._file: IO[bytes] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.clear()
        self._cleanup.close()

    def append(self, batch: pa.Table) -> None:
        if self._held_bytes < MEMORY_BYTES:
            self._held.append(batch)
            self._held_bytes += batch.nbytes
            return
        if self._file is None:
            self._file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        start = self._file.tell()
        with pa.ipc.new_stream(self._file, batch.schema) as writer:
            writer.write_table(batch)
        self._spilled_sizes.append(self._file.tell() - start)

    def __iter__(self) -> Iterator[pa.Table]:
        yield from self._held
        yield from self._spilled()

    def drain(self) -> Iterator[pa.Table]:
        """A last pass, which lets go of each batch."""
        while self._held:
            yield self._held.pop(0)
        yield from self._spilled()

    def _spilled(self) -> Iterator[pa.Table]:
        if self._file is not None:
            self._file.seek(0)
            for size in self._spilled_sizes:
                yield pa.ipc.open_stream(self._file.read(size)).read_all()
