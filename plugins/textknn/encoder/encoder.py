"""Which encoder a model uses, and how a text is prepared for it."""

import hashlib
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from textknn.encoder import locating, network, vectors
from textknn.encoder.progress import SHARED_PROGRESS
from textknn.errors import InputError
from textknn.text.folding import fold_text
from textknn.text.personal import mask

# The time that a text takes grows with its tokens, and its start says most of what it is about.
MOST_TOKENS = 128
# More than the tokens can cover. The tokenizer is spared the rest.
MOST_CHARACTERS = 1024
KEY_DIGITS = 16


@dataclass(frozen=True)
class Encoder:
    """All that decides a text's vector. A model stores it, as `dataclasses.asdict` gives it.

    `name` is a Hugging Face name, whose `revision` is a commit, or else the absolute path of a
    folder, whose `revision` is a digest of its files.
    """

    name: str
    revision: str
    dimensions: int
    most_tokens: int

    @classmethod
    def of(cls, name_or_folder: str) -> Self:
        """The encoder that goes by this name today, for a new model. This loads it."""
        name, revision = locating.pin(name_or_folder)
        loaded = network.load(name, revision)
        return cls(name, revision, loaded.dimensions, min(MOST_TOKENS, loaded.token_limit))

    @property
    def key(self) -> str:
        """A file name that encoders share if they give the same vectors, wherever they are kept."""
        identity = f"{self.revision} {self.most_tokens}"
        return hashlib.sha256(identity.encode()).hexdigest()[:KEY_DIGITS]

    def problem(self) -> str | None:
        """Why it cannot be used here, as far as can be told without torch or the network."""
        try:
            locating.require_extra()
            if locating.is_folder(self.revision):
                locating.find_folder(self.name, self.revision)
        except InputError as error:
            return str(error)
        return None

    def load(self) -> None:
        """Load it now and not at the first text. Raises InputError if it is missing or changed."""
        network.load(self.name, self.revision)

    def encode(self, texts: pa.Array | pa.ChunkedArray, quietly: bool = False) -> np.ndarray:
        """A row of float32 for each cleaned text. Long work logs its progress, unless `quietly`."""
        inputs = prepared(texts)
        if not inputs:
            return np.empty((0, self.dimensions), np.float32)
        loaded = network.load(self.name, self.revision)
        # A batch is padded to its longest text, so texts of like length go together.
        distinct = sorted(set(inputs), key=lambda text: (len(text), text))
        rows = np.empty((len(distinct), self.dimensions), np.float32)
        batches = [
            slice(start, start + loaded.batch_size)
            for start in range(0, len(distinct), loaded.batch_size)
        ]
        following = nullcontext(lambda _: None) if quietly else SHARED_PROGRESS.job(len(distinct))
        with following as advance:
            for batch in _shuffled(batches):
                rows[batch] = vectors.rounded(loaded.encode(distinct[batch], self.most_tokens))
                advance(len(distinct[batch]))
        if not np.isfinite(rows).all():
            raise InputError(f"The encoder {self.name} gives numbers that float16 cannot hold")
        row_of = {text: row for row, text in enumerate(distinct)}
        return rows[[row_of[text] for text in inputs]]

    def vectors_of(self, table: pa.Table) -> np.ndarray:
        """A row of float32 for each `text`: its `vector` if it has one, or else a new one."""
        if vectors.VECTOR.name not in table.column_names:
            return self.encode(table["text"])
        stored = table[vectors.VECTOR.name]
        is_stored = stored.is_valid().to_numpy()
        rows = np.empty((table.num_rows, self.dimensions), np.float32)
        rows[is_stored] = vectors.to_rows(stored.drop_null(), self.dimensions)
        rows[~is_stored] = self.encode(table["text"].filter(stored.is_null()))
        return rows


def prepared(texts: pa.Array | pa.ChunkedArray) -> list[str]:
    """What the encoder reads of each text: its start, folded, and without personal numbers."""
    return [fold_text((text or "")[:MOST_CHARACTERS]) for text in mask(texts).to_pylist()]


def _shuffled(batches: list[slice]) -> list[slice]:
    """Short and long batches in turn, so that the pace so far tells the time that is left."""
    return [batches[at] for at in np.random.default_rng(0).permutation(len(batches))]
