"""Batches kept for further passes: in memory while a budget lasts, and then on disk."""

import itertools
import os
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Self

import pyarrow as pa

MEMORY_BYTES = 128 << 20


@dataclass
class MemoryBudget:
    """How many more bytes may be kept in memory. Several spools can share one budget."""

    remaining: int

    def take(self, size: int) -> bool:
        """Use up `size` bytes, if that many remain."""
        if size > self.remaining:
            return False
        self.remaining -= size
        return True


class Spool:
    """Gives its batches back in order, as often as asked, until its `with` block ends.

    Those that do not fit the budget go to a file with no name, which nobody else can open and
    which even a killed process does not leave behind.
    """

    def __init__(self, budget: MemoryBudget | None = None) -> None:
        self._budget = budget or MemoryBudget(MEMORY_BYTES)
        self._in_memory: deque[pa.Table] = deque()
        # For each spilled batch: where each of its columns starts in the file, and the last ends.
        self._offsets: list[list[int]] = []
        self._file: IO[bytes] | None = None
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._in_memory.clear()
        self._cleanup.close()

    def append(self, batch: pa.Table) -> None:
        # After one batch has spilled, even small ones must follow it, to stay in order.
        if self._file is None and self._budget.take(batch.nbytes):
            self._in_memory.append(batch)
            return
        try:
            self._spill(batch)
        except OSError as error:
            # The file has no name to report, but the user must know which disk is full.
            error.filename = tempfile.gettempdir()
            raise

    def __len__(self) -> int:
        return len(self._in_memory) + len(self._offsets)

    def __getitem__(self, number: int) -> pa.Table:
        if number < len(self._in_memory):
            return self._in_memory[number]
        return self._read(number - len(self._in_memory))

    def __iter__(self) -> Iterator[pa.Table]:
        yield from self._in_memory
        yield from self._spilled()

    def drain(self) -> Iterator[pa.Table]:
        """A last pass, which lets go of each batch."""
        while self._in_memory:
            yield self._in_memory.popleft()
        yield from self._spilled()

    def _spill(self, batch: pa.Table) -> None:
        """A column at a time. Read back together, one that is kept would hold on to them all."""
        if self._file is None:
            self._file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        offsets = [self._file.tell()]
        for column in (batch.select([at]) for at in range(batch.num_columns)):
            with pa.ipc.new_stream(self._file, column.schema) as writer:
                writer.write_table(column)
            offsets.append(self._file.tell())
        self._file.flush()
        self._offsets.append(offsets)

    def _spilled(self) -> Iterator[pa.Table]:
        return map(self._read, range(len(self._offsets)))

    def _read(self, number: int) -> pa.Table:
        assert self._file is not None
        # pread leaves the file's position alone, so passes can overlap.
        parts = [
            pa.ipc.open_stream(os.pread(self._file.fileno(), stop - start, start)).read_all()
            for start, stop in itertools.pairwise(self._offsets[number])
        ]
        schema = pa.schema([part.field(0) for part in parts], parts[0].schema.metadata)
        return pa.table([part.column(0) for part in parts], schema=schema)
