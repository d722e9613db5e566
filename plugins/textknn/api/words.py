"""Finding new words in a source, and cutting text into words."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from textknn.errors import InputError
from textknn.text.dictionary import Words, words_of
from textknn.text.segmenter import Segmenter

if TYPE_CHECKING:
    from textknn.pipeline.discovery import Discovery

Dictionary = str | Path | Words | Iterable[str] | None


def discover(
    source: Any,
    *,
    engine: str = "local",
    partitions: int | None = None,
    base_dictionary: Dictionary = None,
    why: str | Sequence[str] = (),
    **settings: Any,
) -> "Discovery":
    """The words of `source` that the base dictionary lacks, best first, and the removals.

    `source` is anything that `train` reads, with or without labels. Each word in `why` gets a row
    in the result's `words`, `removals` or `dropped`, under the spelling that is commonest in the
    texts. `settings` are the flags of `textknn discover`.
    """
    # Imported here so that `segment` does not wait for the readers and engines.
    from textknn.api.sources import read
    from textknn.engine import open_engine
    from textknn.pipeline.discovery import discover_words
    from textknn.pipeline.spellings import as_written
    from textknn.readers.duplicates import distinct
    from textknn.readers.schemas import TEXTS
    from textknn.settings.discovery import DiscoverySettings
    from textknn.settings.reading import ReadSettings

    reading, discovery = ReadSettings.take(settings), DiscoverySettings.parse(settings)
    base = None if base_dictionary is None else words_of(base_dictionary)
    with open_engine(engine, partitions) as running:
        texts = running.load(distinct(read(source, reading)), TEXTS)
        asked = as_written(texts, [why] if isinstance(why, str) else why)
        return discover_words(texts, discovery, base, asked)


@overload
def segment(texts: str, dictionary: Dictionary = None) -> list[str]: ...  # type: ignore[overload-overlap]
@overload
def segment(texts: Iterable[str], dictionary: Dictionary = None) -> list[list[str]]: ...


def segment(texts: str | Iterable[str], dictionary: Dictionary = None) -> list[Any]:
    """The tokens of a text, or of each of several, as `jieba.lcut` gives them.

    `dictionary` is a file in jieba's format, a mapping from word to frequency, or a list of words.
    """
    segmenter = Segmenter(words_of(dictionary))
    if isinstance(texts, str):
        return segmenter.cut(texts)
    tokens = []
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Text {row} is {text!r:.40}, which is not a string.")
        tokens.append(segmenter.cut(text))
    return tokens
