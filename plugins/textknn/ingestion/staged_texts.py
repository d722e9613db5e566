"""An ingest's texts, which stay with its crew from when they are read until they are stored."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.ingestion.workers import Crew
from textknn.readers.schemas import BODY_COLUMNS, Kept, kept_texts
from textknn.store import texts
from textknn.store.incoming import WORD_BITS, NewTexts
from textknn.store.text_writing import FOLDER_BYTES, Destination, write_folder

Load = Callable[[str], pa.Table]


class Batch(NamedTuple):
    """The texts of consecutive rows."""

    kept: Kept
    # The rows' positions in `Incoming`.
    positions: range
    # A bit for each row, which is set if it has a text that may go in.
    usable: np.ndarray


class StagedTexts:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._batches: list[Batch] = []

    def add(self, records: pa.Table, positions: np.ndarray, usable: np.ndarray) -> None:
        """Note where a batch's texts are. If it has them itself, they are kept now."""
        if not usable.any():
            return
        kept = kept_texts(records)
        if kept is None:
            bodies = records.select(BODY_COLUMNS)
            kept = Kept(self._crew.keep(bodies), 0, bodies.nbytes)
        rows = range(positions[0], positions[-1] + 1)
        self._batches.append(Batch(kept, rows, np.packbits(usable)))

    def excerpts(self, hashes: np.ndarray) -> pa.Table:
        """The `hash` and `excerpt` of each row that has one of these texts, in order."""
        find = functools.partial(_excerpts, self._crew.load, hashes)
        return pa.concat_tables(self._crew.map(find, self._groups(lambda _: 1)))

    def start_writing(self, new: NewTexts, destination: Destination) -> Iterator[pa.Table]:
        """Have the new texts written to the lake. Gives `write_folder`'s table for each folder."""
        write = functools.partial(_write, self._crew.load, new, destination)
        groups = self._groups(lambda rows: _count(new, rows) / len(rows))
        return self._crew.map(write, groups)

    def _groups(self, wanted_share: Callable[[range], float]) -> list[list[Batch]]:
        """The batches that have wanted rows, in groups that have about a folder of those."""
        groups: list[list[Batch]] = []
        size = float("inf")
        for batch in self._batches:
            if share := wanted_share(batch.positions):
                if size > FOLDER_BYTES:
                    groups.append([])
                    size = 0
                groups[-1].append(batch)
                size += share * batch.kept.size
        return groups


def _count(new: NewTexts, rows: range) -> int:
    """How many of some rows have a new text."""
    first_word, first_bit = divmod(rows.start, WORD_BITS)
    words = new.new[first_word : rows.stop // WORD_BITS + 1].astype("<i8")
    bits = np.unpackbits(words.view(np.uint8), bitorder="little")
    return int(np.count_nonzero(bits[first_bit : first_bit + len(rows)]))


def _usable_rows(load: Load, group: list[Batch]) -> Iterator[pa.Table]:
    """The `text_hash`, `text` and `position` of each batch's usable rows."""
    # Neighbouring batches are often kept together.
    load = functools.lru_cache(maxsize=1)(load)
    for kept, positions, usable in group:
        rows = load(kept.name).slice(kept.first, len(positions))
        rows = rows.append_column("position", [np.arange(positions.start, positions.stop)])
        is_usable = np.unpackbits(usable, count=len(positions)).view(bool)
        yield rows if is_usable.all() else rows.filter(is_usable)


def _excerpts(load: Load, hashes: np.ndarray, group: list[Batch]) -> Iterator[pa.Table]:
    for rows in _usable_rows(load, group):
        found = rows.filter(texts.among(rows, hashes))
        yield pa.table({"hash": found["text_hash"], "excerpt": texts.excerpts_of(found["text"])})


def _write(
    load: Load, new: NewTexts, destination: Destination, group: list[Batch]
) -> Iterator[pa.Table]:
    rows = pa.concat_tables(map(new.of, _usable_rows(load, group)))
    # Training reads the folders that have labelled texts, so a backlog has folders of its own.
    for part in rows.filter(pc.invert(rows["in_backlog"])), rows.filter(rows["in_backlog"]):
        if part.num_rows:
            yield write_folder(part, destination)
