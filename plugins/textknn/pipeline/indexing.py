"""Bringing the vectors of a large corpus to the driver, for the index."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from textknn.engine.base import Dataset, empty
from textknn.features.analyzer import Counts
from textknn.features.weighting import Vocabulary
from textknn.knn import subset
from textknn.knn.examples import VECTORS, Examples, vector_table
from textknn.knn.metric import Metric
from textknn.knn.search import SHARD_ROWS
from textknn.pipeline.classes import Classes
from textknn.pipeline.sampling import embedded_rows
from textknn.settings.training import TrainSettings

_RANKED = VECTORS.append(pa.field("dispensability", pa.float64()))


def chosen_subset(
    matrix: Dataset, vocabulary: Vocabulary, metric: Metric, classes: Classes
) -> Examples:
    """The embedded texts that an approximate index keeps. At most twice as many are ever held."""
    choice = subset.Subset(metric, classes.sets, classes.sizes)
    held = empty(_RANKED)
    for batch in matrix.map(_ranked, _RANKED, vocabulary, choice, classes).batches():
        held = pa.concat_tables([held, batch])
        if held.num_rows > 2 * subset.MOST_INDEXED:
            held = _kept(held)
    return Examples.of([_kept(held)], classes.labels)


def all_in_parts(
    matrix: Dataset,
    vocabulary: Vocabulary,
    metric: Metric,
    classes: Classes,
    settings: TrainSettings,
) -> Iterator[Examples]:
    """Every embedded text, for an exact index."""
    vectors = matrix.map(embedded_rows, VECTORS, vocabulary, metric).batches()
    # Groups reach across the whole corpus, so it cannot be taken a shard at a time.
    pieces = _shard_sized(vectors) if settings.grouping == "none" else [vectors]
    return (Examples.of(piece, classes.labels) for piece in pieces)


def _ranked(
    batch: pa.Table, vocabulary: Vocabulary, choice: subset.Subset, classes: Classes
) -> pa.Table:
    """A batch of the matrix in _RANKED."""
    weighted = vocabulary.weighted(vocabulary.known(Counts.from_arrow(batch)))
    hashes, labels = batch["text_hash"].to_numpy(), classes.numbers(batch["label"])
    dispensability = pa.array(choice.dispensability(hashes, labels, weighted))
    vectors = vector_table(batch, choice.metric.embed(weighted))
    return vectors.append_column("dispensability", dispensability)


def _kept(rows: pa.Table) -> pa.Table:
    return rows.take(subset.kept(rows["dispensability"].to_numpy(), rows["text_hash"].to_numpy()))


def _shard_sized(batches: Iterable[pa.Table]) -> Iterator[Iterable[pa.Table]]:
    """The rows in pieces that fill a shard each. Indexed so, they are never in memory twice."""
    held = empty(VECTORS)
    for batch in batches:
        held = pa.concat_tables([held, batch])
        while held.num_rows > SHARD_ROWS:
            yield [held.slice(0, SHARD_ROWS)]
            held = held.slice(SHARD_ROWS)
    yield [held]
