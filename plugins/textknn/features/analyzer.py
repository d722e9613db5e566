"""From texts to counts of terms: masking, folding, segmenting and leaving out stop words."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.errors import InputError
from textknn.features.counting import count_known, count_terms
from textknn.features.excerpts import Excerpts
from textknn.features.rows import Rows
from textknn.features.terms import Terms
from textknn.features.tokens import WORDS_AND_RUNS, WORDS_ONLY, CutTexts, TermRules
from textknn.settings.training import TrainSettings
from textknn.text import encoding
from textknn.text.codes import decode, decode_strings
from textknn.text.dictionary import Words
from textknn.text.folding import Folding, current_folding
from textknn.text.hash_table import key_table, look_up
from textknn.text.personal import are_personal, mask_codes
from textknn.text.personal_forms import PATTERNS, Patterns
from textknn.text.segmenter import Segmenter
from textknn.text.stopwords import stop_words


class Counts(NamedTuple):
    """A batch of the word-document matrix. Its columns are numbered within the batch."""

    rows: Rows
    terms: Terms

    def to_arrow(self) -> dict[str, pa.Array]:
        """The matrix's columns `terms` and `counts`."""
        spelled = pa.DictionaryArray.from_arrays(
            self.rows.columns, self.terms.to_arrow(), safe=False
        )
        whole = self.rows._replace(values=self.rows.values.astype(np.int32))
        return dict(zip(("terms", "counts"), whole.to_arrow(spelled), strict=True))

    @classmethod
    def from_arrow(cls, batch: pa.Table) -> "Counts":
        terms = numbered_terms(batch)
        rows = Rows.from_arrow(terms.indices.to_numpy(), batch["counts"].chunk(0))
        return cls(rows, Terms.from_arrow(terms.dictionary))


def numbered_terms(batch: pa.Table) -> pa.DictionaryArray:
    """The terms of all rows of a batch of the matrix, one after another."""
    terms = batch["terms"].chunk(0).flatten()
    return terms if isinstance(terms, pa.DictionaryArray) else terms.dictionary_encode()


@dataclass(frozen=True)
class Analyzer:
    """Its fields are all that decides a text's terms, beside jieba's dictionary."""

    words: dict[str, int | None]
    """The dictionary, beyond jieba's own."""
    stop_words: list[str]
    rules: TermRules
    excerpts: Excerpts | None
    """None if texts are read whole."""
    folding: Folding
    masking: Patterns | None
    """What becomes a placeholder. A model of format 1 has none, and learnt personal numbers."""
    strict_entries: bool
    """As in `Segmenter`."""

    @classmethod
    def of(cls, settings: TrainSettings, words: Words) -> "Analyzer":
        """The analyzer for a new model."""
        settings, folding = settings.resolved(), current_folding()
        if settings.stop_words:
            dropped = _read_words(settings.stop_words)
        else:
            dropped = set() if settings.character_runs else set(stop_words())
        if settings.extra_stop_words:
            dropped |= _read_words(settings.extra_stop_words)
        return cls(
            words={word: words[word] for word in _impersonal(list(words))},
            stop_words=sorted(map(folding.fold_text, _impersonal(list(dropped)))),
            rules=WORDS_AND_RUNS if settings.character_runs else WORDS_ONLY,
            excerpts=Excerpts.of(settings.max_characters) if settings.max_characters else None,
            folding=folding,
            masking=PATTERNS,
            strict_entries=True,
        )

    @functools.cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self.words, folded=self.folding, strict_entries=self.strict_entries)

    @functools.cached_property
    def _stop_table(self) -> np.ndarray:
        return key_table(Terms(*decode_strings(self.stop_words)).keys())

    def _cut(self, texts: pa.Array | pa.ChunkedArray) -> CutTexts:
        codes, offsets = decode(texts)
        # Masking comes first, because the cut could leave half a number, which it would miss.
        if self.masking:
            codes, offsets = mask_codes(codes, offsets, self.masking)
        if self.excerpts:
            codes = self.excerpts.cut(codes, offsets)
        codes = self.folding.fold(codes)
        return CutTexts(codes, offsets, self.segmenter.ends(codes, offsets))

    def count_known(
        self, texts: pa.Array | pa.ChunkedArray, table: np.ndarray, width: int
    ) -> tuple[Rows, np.ndarray]:
        """How often each text has each term of a `key_table`, and any other informative word."""
        rows, words, owners = count_known(self._cut(texts), self.rules, table, width)
        counted = words.traits().informative & ~self._unwanted(words)
        return rows, np.bincount(owners[counted], minlength=rows.height)

    def count(self, texts: pa.Array | pa.ChunkedArray) -> Counts:
        """How often each text has each term."""
        rows, terms = count_terms(self._cut(texts), self.rules)
        unwanted = self._unwanted(terms)
        if not unwanted.any():
            return Counts(rows, terms)
        numbers = np.cumsum(~unwanted, dtype=np.int32) - 1
        numbers[unwanted] = -1
        return Counts(rows.renumbered(numbers, overwrite=True), terms.filter(~unwanted))

    def _unwanted(self, terms: Terms) -> np.ndarray:
        """Whether each term is a stop word, or a long number that may be a landline's.

        Masking leaves such a number if nothing around it says what it is.
        """
        unwanted = np.zeros(len(terms.offsets) - 1, bool)
        if self.stop_words:
            unwanted |= look_up(self._stop_table, terms.keys()) >= 0
        if self.masking:
            unwanted |= are_personal(terms.codes, terms.offsets, self.masking)
        return unwanted


def _impersonal(words: list[str]) -> list[str]:
    """The words that are no personal numbers. A model stores its lists of words."""
    personal = are_personal(*decode_strings(words)).tolist()
    return [word for word, is_personal in zip(words, personal, strict=True) if not is_personal]


def _read_words(file: str) -> set[str]:
    """The words of a file of stop words."""
    try:
        content = Path(file).expanduser().read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the stop words in {file}: {error.strerror}.") from None
    return set(encoding.decode(content).split())
