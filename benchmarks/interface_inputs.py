"""The files that interfaces.py works on, made from titles."""

from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import backlog
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import json

# A source has one labelled headline for so many unlabelled texts.
TEXTS_PER_LABEL = 5
FEW_LABELS = 100
DAYS = 120


class Inputs(NamedTuple):
    """Tables of id, text, label and date, each of which is also a Parquet file in `folder`."""

    folder: Path
    labelled: pa.Table
    unlabelled: pa.Table

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"


def make_inputs(corpora: Path, folder: Path, size: int) -> Inputs:
    """Write `size` unlabelled texts, and the labelled headlines in each form that is timed."""
    headlines = json.read_json(corpora / "titles/train.jsonl").select(["id", "text", "label"])
    order = np.random.default_rng(0).permutation(headlines.num_rows)
    labelled = _dated(headlines.take(order[: size // TEXTS_PER_LABEL]))
    unlabelled = _dated(backlog.unlabelled(corpora, 0, size))
    labels = labelled["label"]
    tables = {
        "labelled": labelled,
        "unlabelled": unlabelled,
        "few": pa.concat_tables([labelled[:FEW_LABELS], unlabelled]),
        "sets": _in_pairs(labelled),
        "levels": labelled.append_column("parent", pc.utf8_slice_codeunits(labels, 0, 1)),
    }
    folder.mkdir()
    inputs = Inputs(folder, labelled, unlabelled)
    for name, table in tables.items():
        pq.write_table(table, inputs.file(name))
    return inputs


def _dated(table: pa.Table) -> pa.Table:
    days = pa.array([date.today() - timedelta(ago + 1) for ago in range(DAYS)])
    return table.append_column("date", days.take(np.arange(table.num_rows) % DAYS))


def _in_pairs(labelled: pa.Table) -> pa.Table:
    """Each headline joined to the next, with a list of the labels of both."""
    texts, labels = labelled["text"], labelled["label"].to_pylist()
    joined = pc.binary_join_element_wise(texts[:-1], texts[1:], "，")
    return pa.table({"text": joined, "label": list(map(list, pairwise(labels)))})
