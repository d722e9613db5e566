"""Finding the files that would put other texts under ids that are in use."""

import functools
import itertools
import os
from collections.abc import Callable, Collection, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.ingestion.staging import Delivery, Staged
from textknn.languages import sentence
from textknn.readers.versions import are_row_numbers
from textknn.store import overview, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database

# A text is an edit of another if this share of the shorter one's start is found in the other's.
EDIT_OVERLAP = 0.85
# Characters in common count only in runs of this many, as single ones match by chance.
LEAST_RUN = 4
# Of a file's replacements, about this many are compared to tell how many are edits.
SAMPLED_REPLACEMENTS = 200


class Replacement(NamedTuple):
    """A row that would give its id another text."""

    id: str
    old_hash: int
    new_hash: int


def is_edit(old: str, new: str) -> bool:
    """Whether one text is the other with a little changed, added or left out."""
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    shorter = min(len(old), len(new))
    shared = sum(block.size for block in blocks if block.size >= min(LEAST_RUN, shorter))
    return shorter > 0 and shared >= EDIT_OVERLAP * shorter


def reusing_ids(
    db: Database, corpus: Corpus, source: str, delivery: Delivery, staged: Staged, held: set[str]
) -> dict[str, str]:
    """The reason to hold each such file. Those that are `held` already claim no id."""
    disputed = staged.rows.disputed_rows(source, delivery.stamps, delivery.reread)
    if not disputed.num_rows:
        return {}
    in_staging = _StagedExcerpts(staged, disputed["text_hash"].to_numpy())

    def excerpts_of(hashes: Collection[int]) -> dict[int, str]:
        return in_staging.of(hashes) | texts.excerpts(db, corpus, list(hashes))

    sizes = staged.rows.texts_in(disputed["source_file"].unique().to_pylist())
    # A large file can overwrite all of a small corpus with a small share of its own rows.
    if live := overview.holdings(db, corpus.name).records:
        sizes = {name: min(size, live) for name, size in sizes.items()}
    reasons = {}
    # The text of each id in the files of this ingest that go in.
    published: dict[str, int] = {}
    for name, rows in itertools.groupby(_tuples(disputed), key=lambda row: row[0]):
        if name in held:
            continue
        claimed, replacements = _replacements(rows, published)
        # Edits do not count. Finding them means reading texts, so all replacements come first.
        if name not in delivery.accepted and are_row_numbers(len(replacements), sizes[name]):
            others, example = _other_texts(replacements, excerpts_of)
            if are_row_numbers(others, sizes[name]):
                reasons[name] = sentence(
                    "it would put another text under %(count)s ids that are in use, such as "
                    "%(example)s. Mend its ids. If they only number each file's rows, and "
                    "each export has a name of its own, set --id-column none",
                    count=f"{len(replacements):,}",
                    example=repr(example),
                )
                continue
        published |= claimed
    return reasons


def _tuples(table: pa.Table) -> Iterable[tuple[str, str, int, int | None]]:
    """Each row as its file, its id, its text's hash, and the live record's hash or None."""
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def _replacements(
    rows: Iterable[tuple[str, str, int, int | None]], published: dict[str, int]
) -> tuple[dict[str, int], list[Replacement]]:
    """The text that one file's rows leave each id with, and the rows that replace a text."""
    claimed: dict[str, int] = {}
    replacements = []
    for _, record, new_hash, live_hash in rows:
        old_hash = claimed.get(record, published.get(record, live_hash))
        if old_hash is not None and old_hash != new_hash:
            replacements.append(Replacement(record, old_hash, new_hash))
        claimed[record] = new_hash
    return claimed, replacements


def _other_texts(
    replacements: list[Replacement], excerpts_of: Callable[[Collection[int]], dict[int, str]]
) -> tuple[int, str | None]:
    """About how many replacements are not mere edits, and the id of the first."""
    sample = replacements[:: max(1, len(replacements) // SAMPLED_REPLACEMENTS)]
    excerpt = excerpts_of({text for each in sample for text in (each.old_hash, each.new_hash)})
    # A preamble that all the texts have would make each look like an edit of any other.
    preamble = len(os.path.commonprefix(list(excerpt.values())))  # noqa: RUF071
    own = {text: start[preamble:] for text, start in excerpt.items()}
    others = [each.id for each in sample if not is_edit(own[each.old_hash], own[each.new_hash])]
    return round(len(replacements) * len(others) / len(sample)), next(iter(others), None)


class _StagedExcerpts:
    """As much of some staged texts as Postgres keeps of a stored one. They are read only once."""

    def __init__(self, staged: Staged, hashes: np.ndarray) -> None:
        self._staged, self._wanted = staged, hashes

    @functools.cached_property
    def _by_hash(self) -> pa.Table:
        return self._staged.texts.excerpts(self._wanted).sort_by("hash").combine_chunks()

    def of(self, hashes: Collection[int]) -> dict[int, str]:
        """The excerpts of those of the texts that are staged."""
        staged, wanted = self._by_hash["hash"].to_numpy(), np.array(list(hashes))
        places = np.searchsorted(staged, wanted).clip(max=len(staged) - 1)
        found = self._by_hash.take(places[staged[places] == wanted])
        return dict(zip(found["hash"].to_pylist(), found["excerpt"].to_pylist(), strict=True))
