"""A source with titles' labelled headlines and millions of unlabelled texts like bulk's."""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import json

HEADLINES_PER_TEXT = 3
ROWS_PER_FILE = 1_000_000


def unlabelled(corpora: Path, first_id: int, size: int) -> pa.Table:
    """Texts that each join some test headlines of one class. `first_id` also seeds them."""
    headlines = json.read_json(corpora / "titles/test.jsonl").sort_by("label")
    sizes = headlines["label"].value_counts().field("counts").to_numpy()
    chance = np.random.default_rng(first_id)
    classes = chance.integers(len(sizes), size=size)
    starts = (sizes.cumsum() - sizes)[classes]
    parts = [
        headlines["text"].take(starts + chance.integers(sizes[classes]))
        for _ in range(HEADLINES_PER_TEXT)
    ]
    return pa.table(
        {
            "id": pa.array(np.arange(first_id, first_id + size)).cast(pa.string()),
            "text": pc.binary_join_element_wise(*parts, "，"),
            "label": pa.nulls(size, pa.string()),
        }
    )


def source(corpora: Path, folder: Path, size: int) -> Path:
    """The source with `size` unlabelled texts, in Parquet. It is written under `folder` once."""
    made = folder / f"source-{size}"
    if made.exists():
        return made
    unfinished = folder / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    pq.write_table(json.read_json(corpora / "titles/train.jsonl"), unfinished / "labelled.parquet")
    for number, start in enumerate(range(0, size, ROWS_PER_FILE)):
        rows = unlabelled(corpora, start, min(ROWS_PER_FILE, size - start))
        pq.write_table(rows, unfinished / f"unlabelled-{number:02}.parquet")
    return unfinished.rename(made)
