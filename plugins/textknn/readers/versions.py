"""Rows that share an id are versions of one record. Ingest follows the same rule.

The later day wins, and then the later row. A row of only an id and a label comes last. A blank
label never takes an earlier one away. Where a text may have several classes, one file's rows with
the same id, text and date are one version, which has the classes of them all.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.labels import SET_SEPARATOR, classes_of, label_of
from textknn.readers.reading import Reading
from textknn.readers.schemas import TEXTS, with_labels
from textknn.spool import Spool
from textknn.text.hashing import exact_hashes

log = logging.getLogger(__name__)

# Ids are taken for row numbers at this many clashes, or at a few that are a share of the rows.
MANY_CLASHES = 20
FEW_CLASHES = 5
CLASH_SHARE = 0.1
# Rows that agree in these columns are one version, where a text may have several classes.
SAME_VERSION = ["file", "id", "text_hash", "date"]


def are_row_numbers(clashing: int, rows: int) -> bool:
    """Whether a file's ids mean nothing. `clashing` rows put another text under an earlier id."""
    return clashing >= MANY_CLASHES or clashing >= max(FEW_CLASHES, CLASH_SHARE * rows)


def latest_versions(reading: Reading, schema: pa.Schema = TEXTS) -> Iterator[pa.Table]:
    """Batches of the schema's columns, with one row for each record. The rest are duplicates."""
    with Spool() as spool:
        id_hashes, late, file_sizes = [np.empty(0, np.int64)], [np.empty(0, bool)], Counter[str]()
        for records in reading.batches(late_labels=True):
            if records["problem"].null_count < records.num_rows:
                records = records.filter(pc.is_null(records["problem"]))
            spool.append(records)
            id_hashes.append(exact_hashes(records["id"]))
            late.append(pc.is_null(records["text"]).to_numpy())
            for file, rows in (pair.values() for pair in records["file"].value_counts()):
                file_sizes[file.as_py()] += rows.as_py()
        is_version = repeated(np.concatenate(id_hashes)) | np.concatenate(late)
        del id_hashes
        keep, labels = np.ones(len(is_version), bool), None
        if is_version.any():
            parts = (
                records.drop("text").append_column("position", [rows]).filter(is_version[rows])
                for records, rows in numbered(spool)
            )
            keep, labels = _resolve(pa.concat_tables(parts), file_sizes, reading)
        for records, rows in numbered(spool.drain()):
            texts = records.select(schema.names)
            if labels is not None:
                texts = with_labels(texts, pc.coalesce(labels.take(rows), texts["label"]))
            yield texts if keep[rows].all() else texts.filter(keep[rows])


def _resolve(
    versions: pa.Table, file_sizes: Counter[str], reading: Reading
) -> tuple[np.ndarray, pa.Array | None]:
    """For every row of the source: whether it is kept, and the label that its versions give it."""
    keep = np.ones(file_sizes.total(), bool)
    if reading.recipe.labels.several:
        versions = _with_whole_sets(versions)
    else:
        _warn_of_rows_for_each_label(versions)
    is_late = pc.is_null(versions["text_hash"])
    full, late = versions.filter(pc.invert(is_late)), versions.filter(is_late)
    if late.num_rows == len(keep):
        raise InputError("there are ids and labels, but no texts. Put the texts in the same folder")
    if _ids_mean_nothing(full, file_sizes):
        if late.num_rows:
            raise InputError(f"{late['file'][0]} gives labels by id, but many texts share an id")
        return keep, None

    full = full.take(pc.sort_indices(full["date"].cast(pa.int32()).fill_null(np.iinfo("i4").min)))
    latest = full.group_by("id", use_threads=False).aggregate([("position", "last")])
    # "last" passes over nulls, so a blank label leaves the earlier one.
    by_id = pa.concat_tables([full, late]).group_by("id", use_threads=False)
    latest = latest.join(by_id.aggregate([("label", "last")]), "id")
    keep[versions["position"].to_numpy()] = False
    keep[latest["position_last"].to_numpy()] = True

    strays = late.filter(pc.invert(pc.is_in(late["id"], latest["id"])))
    reasons = pa.repeat("a label for an id that no text has", strays.num_rows)
    reading.account.add_set_aside(strays.drop("problem").append_column("problem", reasons))
    reading.account.duplicate += versions.num_rows - latest.num_rows - strays.num_rows
    places = pc.index_in(np.arange(len(keep)), latest["position_last"])
    return keep, latest["label_last"].take(places).combine_chunks()


def _with_whole_sets(versions: pa.Table) -> pa.Table:
    """Each row with the classes of all the rows that are the same version of a record."""
    parts = (versions[name].cast(pa.string()).fill_null("") for name in SAME_VERSION)
    keys = pc.binary_join_element_wise(*parts, SET_SEPARATOR)
    united = united_labels(versions.append_column("key", keys), "key")
    return with_labels(versions, united["label"].take(pc.index_in(keys, united["key"])))


def _warn_of_rows_for_each_label(versions: pa.Table) -> None:
    groups = versions.group_by(SAME_VERSION, use_threads=False)
    labels = groups.aggregate([("label", "count_distinct")])
    if ids := labels.filter(pc.field("label_count_distinct") > 1)["id"].to_pylist():
        log.warning(
            "Ids that one table gives several labels: %d, such as id %s. The last label is used. "
            "If a text may have several, say so with --label-separator '|'.",
            len(ids),
            ids[0],
        )


def united_labels(rows: pa.Table, key: str) -> pa.Table:
    """Each value of the column `key`, with a `label` that has the classes of all its rows."""
    groups = rows.group_by(key, use_threads=False).aggregate([("label", "distinct")])
    joined = pc.binary_join(groups["label_distinct"], SET_SEPARATOR).combine_chunks()
    encoded = joined.dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    labels = pa.array([label_of(classes_of(spelling)) for spelling in spellings], pa.string())
    return pa.table({key: groups[key], "label": labels.take(encoded.indices)})


def _ids_mean_nothing(versions: pa.Table, file_sizes: Counter[str]) -> bool:
    """Whether the ids only number each file's rows. Either way, a clash is reported."""
    first_texts = versions["text_hash"].take(pc.index_in(versions["id"], versions["id"]))
    clashes = versions.filter(pc.not_equal(versions["text_hash"], first_texts))
    by_file = Counter(clashes["file"].to_pylist())
    are_numbers = are_row_numbers(clashes.num_rows, file_sizes.total()) or any(
        are_row_numbers(count, file_sizes[file]) for file, count in by_file.items()
    )
    if clashes.num_rows:
        outcome = "The ids are ignored" if are_numbers else "The latest text of each id is used"
        message = "Rows with another text under an earlier id: %d, such as id %s. %s."
        log.warning(message, clashes.num_rows, clashes["id"][0], outcome)
    return are_numbers


def numbered(batches: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, np.ndarray]]:
    """Each batch with the positions of its rows among those of all."""
    start = 0
    for batch in batches:
        yield batch, np.arange(start, start + batch.num_rows)
        start += batch.num_rows


def repeated(hashes: np.ndarray) -> np.ndarray:
    """Which values occur more than once."""
    ordered = np.sort(hashes)
    twice = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    return pc.is_in(pa.array(hashes), pa.array(twice)).to_numpy(zero_copy_only=False)
