"""From verdicts to the labels that are given: those that are sure enough."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.knn.levels import NO_NODE, Tree, level_confidence
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.verdicts import Verdicts
from textknn.labels import ancestors_of


class Choice(NamedTuple):
    """What is said of each query."""

    label: pa.Array
    confidence: np.ndarray
    """Of the label, or of the likeliest class where no label is given."""
    labelled: np.ndarray
    lists: Sequence[pa.Array] = ()
    """With several labels to a text, the columns `labels` and `confidences`."""


def choose(
    verdicts: Verdicts | SetVerdicts,
    answered: np.ndarray,
    least: float,
    classes: list[str],
    tree: Tree | None,
) -> Choice:
    """The labels with the `least` confidence or more, for the queries that are `answered`."""
    if isinstance(verdicts, SetVerdicts):
        return _choose_several(verdicts, answered, least, classes, tree)
    return _choose_one(verdicts, answered, least, classes, tree)


def candidates(
    verdicts: Verdicts | SetVerdicts, answered: np.ndarray, classes: list[str], tree: Tree | None
) -> list[dict[str, float]]:
    """For each query, the confidence of each class that it may get, and of the nodes above."""
    queries, chosen = np.nonzero(verdicts.chosen() & answered[:, None])
    if tree is None:
        names, nodes = classes, chosen[:, None]
        confidence = verdicts.chances()[queries, chosen, None]
    else:
        names, nodes = tree.nodes, tree.ancestors[chosen]
        confidence = level_confidence(tree, verdicts, queries, chosen)
    rows: list[dict[str, float]] = [{} for _ in answered]
    for query, line, chances in zip(queries, nodes.tolist(), confidence.tolist(), strict=True):
        on_path = zip(line, chances, strict=True)
        rows[query] |= {names[node]: chance for node, chance in on_path if node != NO_NODE}
    return rows


def _choose_one(
    verdicts: Verdicts, answered: np.ndarray, least: float, classes: list[str], tree: Tree | None
) -> Choice:
    """The winner if it has the `least` confidence. In a tree, its deepest level that has."""
    names, winners, confidence = classes, verdicts.winners, verdicts.confidence
    if tree is not None:
        queries = np.arange(len(winners))
        names, by_level = tree.nodes, level_confidence(tree, verdicts, queries, winners)
        winners, confidence = tree.deepest_sure(winners, by_level, least)
    labelled = answered & (confidence >= least)
    return Choice(pa.array(names).take(pa.array(winners, mask=~labelled)), confidence, labelled)


def _choose_several(
    verdicts: SetVerdicts, answered: np.ndarray, least: float, classes: list[str], tree: Tree | None
) -> Choice:
    """The chosen classes that are sure enough, best first. In a tree, each one falls back."""
    queries, chosen = np.nonzero(verdicts.chosen() & answered[:, None])
    names, chances = classes, verdicts.table[queries, chosen]
    if tree is not None:
        names, by_level = tree.nodes, level_confidence(tree, verdicts, queries, chosen)
        chosen, chances = tree.deepest_sure(chosen, by_level, least)
    given = np.flatnonzero(chances >= least)
    if tree is not None:
        given = given[_says_more(tree, queries[given], chosen[given])]
    given = given[np.lexsort((-chances[given], queries[given]))]
    labels, chances = pa.array(names).take(chosen[given]), chances[given]

    offsets = np.searchsorted(queries[given], np.arange(len(answered) + 1)).astype(np.int32)
    firsts, labelled = offsets[:-1], np.diff(offsets) > 0
    confidence = verdicts.confidence
    confidence[labelled] = chances[firsts[labelled]]
    lists = [pa.ListArray.from_arrays(offsets, values) for values in (labels, chances)]
    return Choice(labels.take(pa.array(firsts, mask=~labelled)), confidence, labelled, lists)


def _says_more(tree: Tree, queries: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Whether each node is neither a repeat of another of its query's, nor above another."""
    above = [ancestors_of(node)[:-1] for node in tree.nodes]
    pairs = list(zip(queries.tolist(), nodes.tolist(), strict=True))
    said = {(query, ancestor) for query, node in pairs for ancestor in above[node]}
    kept = np.zeros(len(pairs), bool)
    for at, (query, node) in enumerate(pairs):
        kept[at] = (query, tree.nodes[node]) not in said
        said.add((query, tree.nodes[node]))
    return kept
