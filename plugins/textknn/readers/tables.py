"""A table as it stands in a file, for files that are not a corpus, such as a filled-in review."""

from pathlib import Path

import pyarrow as pa

from textknn.readers.cells import as_text, without_guard
from textknn.readers.files import Folder
from textknn.readers.formats.chunk import Options
from textknn.readers.formats.documents import gathered
from textknn.readers.sources import listing_of
from textknn.settings.reading import ReadSettings


def read_table(path: str | Path, settings: ReadSettings | None = None) -> pa.Table:
    """Every column as text, from any format and encoding, without any title rows."""
    settings = settings or ReadSettings(header="yes")
    folder = Folder(*listing_of(path, settings), Options(settings))
    tables = [
        pa.table(
            [without_guard(as_text(column)) for column in chunk.table.columns],
            names=chunk.table.column_names,
        )
        for chunk in gathered(item for file in folder.files for item in folder.read(file))
    ]
    return pa.concat_tables(tables, promote_options="default") if tables else pa.table({})
