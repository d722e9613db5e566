"""A class.txt beside a table names the classes that the table gives as numbers."""

import posixpath

from textknn.readers.formats.decoding import SAMPLE_BYTES, codec_for
from textknn.readers.sources import Entry


def class_names_by_folder(lists: list[Entry], encoding: str | None) -> dict[str, dict[str, str]]:
    """A list that doesn't exist is passed over."""
    by_folder = {}
    for entry in lists:
        try:
            with entry.open() as file:
                data = file.read(SAMPLE_BYTES)
        except (FileNotFoundError, IsADirectoryError):
            continue
        text = data.decode(codec_for(data, encoding), "replace")
        by_folder[posixpath.dirname(entry.name)] = _numbered(text)
    return by_folder


def _numbered(class_list: str) -> dict[str, str]:
    """Lines count from 0, unless each gives its own number."""
    names = [line.strip() for line in class_list.splitlines() if line.strip()]
    pairs = [sorted(name.replace(",", " ").split(maxsplit=1), key=str.isdecimal) for name in names]
    if all(len(pair) == 2 and pair[1].isdecimal() for pair in pairs):
        return {number: name for name, number in pairs}
    if all(map(str.isdecimal, names)) or len(set(names)) < len(names):
        return {}
    return {str(number): name for number, name in enumerate(names)}
