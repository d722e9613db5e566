"""Classes in levels: falling back from a path to the part of it that is sure enough."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.verdicts import Verdicts, as_confidence
from textknn.labels import ancestors_of

NO_NODE = -1


class Tree(NamedTuple):
    """A node is a class, or the start of a class's path."""

    nodes: list[str]
    """The classes in their own order, and then the other nodes."""
    ancestors: np.ndarray
    """Class by level: the node that the class is under. NO_NODE below the class's own level."""

    @classmethod
    def of(cls, classes: Sequence[str]) -> "Tree":
        lines = [ancestors_of(name) for name in classes]
        nodes = list(dict.fromkeys([*classes, *(node for line in lines for node in line)]))
        numbers = {node: number for number, node in enumerate(nodes)}
        ancestors = np.full((len(classes), max(map(len, lines))), NO_NODE)
        for row, line in zip(ancestors, lines, strict=True):
            row[: len(line)] = [numbers[node] for node in line]
        return cls(nodes, ancestors)

    @property
    def depth(self) -> int:
        return int(self.ancestors.shape[1])

    def kin(self, classes: np.ndarray, level: int) -> np.ndarray:
        """For each of `classes`, whether each class is under the same node of a level."""
        nodes = self.ancestors[:, level]
        return np.asarray((nodes[classes, None] == nodes) & (nodes != NO_NODE))

    def deepest_sure(
        self, classes: np.ndarray, confidence: np.ndarray, least: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of `classes`, its deepest node that is sure enough, and that one's confidence.

        `confidence` has a column for each level. If no node is sure enough, the class stays.
        """
        line = self.ancestors[classes]
        on_path = line != NO_NODE
        sure = on_path & (confidence >= least)
        eligible = np.where(sure.any(axis=1, keepdims=True), sure, on_path)
        deepest = np.arange(len(classes)), (eligible * np.arange(self.depth)).argmax(axis=1)
        return line[deepest], confidence[deepest]


def level_confidence(
    tree: Tree, verdicts: Verdicts | SetVerdicts, queries: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """For pairs of a query and a class chosen for it, the confidence at each level of its path."""
    if isinstance(verdicts, SetVerdicts):
        return _any_class_under(tree, verdicts, queries, classes)
    return np.asarray(_the_class_under(tree, verdicts)[queries])


def _the_class_under(tree: Tree, verdicts: Verdicts) -> np.ndarray:
    """The chance that each query belongs under each node of its winner's path, query by level."""
    rivals, confidence = verdicts.rivals(), verdicts.confidence[:, None]
    levels = range(tree.depth)
    kin_shares = [(rivals * tree.kin(verdicts.winners, level)).sum(axis=1) for level in levels]
    return as_confidence(
        confidence + verdicts.doubt[:, None] * np.column_stack(kin_shares), confidence
    )


def _any_class_under(
    tree: Tree, verdicts: SetVerdicts, queries: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """For pairs of a query and a class, the chance of any class under each node of the path."""
    chances = verdicts.table[queries]
    levels = range(tree.depth)
    none_of_them = [(1 - chances * tree.kin(classes, level)).prod(axis=1) for level in levels]
    return as_confidence(1 - np.column_stack(none_of_them), verdicts.table[queries, classes, None])
