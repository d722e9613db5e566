"""Dictionaries in jieba's format: a word on each line, then perhaps a frequency and a tag."""

import numbers
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from textknn.errors import InputError
from textknn.text.codes import decode_strings
from textknn.text.encoding import encoding_of
from textknn.text.trie import AUTOMATIC

Words = Mapping[str, int | None]
"""Each word's frequency. None means just enough to cut it out, and 0 removes a known word."""

MAX_FREQUENCY = 10**12
MAX_WORD_LENGTH = 200
LONGEST_TAG = 4  # Of those that jieba uses.

PLAIN_ENTRY = re.compile(r"(\w{1,50}) (\d{1,12})(?: [a-z]+)?")
_TAG = r"(?:[a-z][a-z_]*|PER|LOC|ORG|TIME)"
# Other tools write tags in capitals, as in `N,V,`. After a space those could be the end of a word,
# as in `RTX 4090 TI`, so they need a tab before them, or a frequency and a comma or semicolon.
_OTHER_TAGS = r"""
    (?: (?<=\t) | (?<=\t") | (?(frequency) (?: (?<=[,;"]) | (?=[A-Z]+,) ) | (?!) ) )
    [A-Z]+ (?:,\ ?[A-Za-z]+)*"""
# Spreadsheets separate columns by tabs, commas or semicolons, and pad rows with empty ones.
ENTRY = re.compile(
    rf"""(?P<quote>"?)(?P<word>.+?)(?P=quote)
    (?:[\s,;]+"?(?P<frequency>\d+)(?:\.0)?"?)?
    (?:[\s,;]+"?(?P<tag>{_TAG}(?:,{_TAG})*|{_OTHER_TAGS}),?"?)?[\s,;]*""",
    re.VERBOSE,
)
EMPTY_QUOTES = re.compile(r'(?<![^\t,;])""(?![^\t,;])')
# A column left inside the word: a tag before the frequency, or a number that is not a count.
STRAY_COLUMN = re.compile(
    r"\t|[^\x00-\x7f][\s,;]+(?:[a-z]+|[-+]?[\d.,]+)$|[\s,;](?:n[rstz]?|eng|v|vn)$"
)
# A number that stands as a column of its own, but not where the frequency belongs.
STRAY_NUMBER = re.compile(r"(?:^|[\s,;，；])[-+]?\d[\d.,eE+]*(?:$|[\s,;，；])")


class Entries(NamedTuple):
    """A dictionary as arrays: word i is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: np.ndarray
    offsets: np.ndarray
    frequencies: np.ndarray

    @classmethod
    def of(cls, words: Words, missing: int = AUTOMATIC) -> Self:
        """The entries of some words. `missing` stands in where a word has no frequency."""
        frequencies = [missing if count is None else count for count in words.values()]
        return cls(*decode_strings(words), np.array(frequencies, np.int64))


def words_of(dictionary: str | Path | Words | Iterable[str] | None) -> dict[str, int | None]:
    """A user's dictionary, given as a file, a mapping from word to frequency, or just words."""
    if isinstance(dictionary, str | Path):
        return read_dictionary(dictionary)
    if dictionary is None:
        return {}
    words = dict(dictionary) if isinstance(dictionary, Mapping) else dict.fromkeys(dictionary)
    for word, frequency in words.items():
        whole = isinstance(frequency, numbers.Integral) and 0 <= int(frequency) <= MAX_FREQUENCY
        if not isinstance(word, str) or not 0 < len(word) <= MAX_WORD_LENGTH:
            raise InputError(f"dictionary: {word!r:.60} is not a word")
        if frequency is not None and not whole:
            raise InputError(f"dictionary: the frequency of {word} is {frequency!r}, not a count")
    return words


def read_dictionary(path: str | Path) -> dict[str, int | None]:
    """A dictionary file's words, in order. A later line for the same word wins, as in jieba."""
    try:
        data = Path(path).read_bytes()
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise InputError(f"Cannot read the dictionary {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {number}: not text. Save the file as UTF-8.") from None
    words: dict[str, int | None] = {}
    for number, line in enumerate(text.splitlines(), 1):
        # Nearly every line of a large dictionary is this plain.
        if plain := PLAIN_ENTRY.fullmatch(line):
            words[plain[1]] = int(plain[2])
            continue
        line = EMPTY_QUOTES.sub("", line).strip().lstrip("\ufeff")
        if not line.strip(",;") and len(line) != 1:
            continue
        entry = _entry(line)
        if entry is None:
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is not a dictionary entry. Write a word of"
                f" at most {MAX_WORD_LENGTH} characters, then its frequency as a whole number, then"
                " its tag. The last two are optional, unless the word looks like several columns."
            )
        words[entry[0]] = entry[1]
    return words


def _entry(line: str) -> tuple[str, int | None] | None:
    """A line's word and frequency, or None if the line could be misread."""
    match = ENTRY.fullmatch(line) if len(line) < 2 * MAX_WORD_LENGTH else None
    if match is None:
        return None
    word, frequency, tag = match.group("word", "frequency", "tag")
    if len(word) > MAX_WORD_LENGTH or "\x00" in word or int(frequency or 0) > MAX_FREQUENCY:
        return None
    if frequency and tag:
        return word, int(frequency)
    if STRAY_COLUMN.search(word):
        return None
    if frequency:
        return word, int(frequency)
    if STRAY_NUMBER.search(word) and not word.isdigit():
        return None
    # jieba's tags are short, so this is a phrase such as "machine learning".
    if tag and len(tag) > LONGEST_TAG and line.isascii() and "\t" not in line:
        return line.rstrip(",; "), None
    return word, None


def format_dictionary(words: Words) -> str:
    """The text of a file that both jieba and `read_dictionary` read."""
    lines = []
    for word, frequency in words.items():
        line = word if frequency is None else f"{word} {frequency}"
        if _entry(line) != (word, frequency):
            # Only all three columns show where such a word ends.
            line = f"{word} {1 if frequency is None else frequency} x"
        lines.append(f"{line}\n")
    return "".join(lines)
