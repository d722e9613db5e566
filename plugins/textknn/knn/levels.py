"""Classes in levels: falling back from a path to the part of it that is sure enough."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textknn.knn.confidence import Calibration, Evidence
from textknn.knn.fitting import Trial
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.verdicts import Verdicts, as_confidence
from textknn.labels import ancestors_of

NO_NODE = -1
# Where there are few mistakes to learn from, the kin's share is assumed to be their chance.
KINSHIP_PRIOR = {"intercept": 0.0, "kin_log_odds": 1.0}
LEAST_SHARE = 0.001  # Keeps the odds finite.


class Tree(NamedTuple):
    """A node is a class, or the start of a class's path."""

    nodes: list[str]
    """The classes in their own order, and then the other nodes."""
    ancestors: np.ndarray
    """Class by level: the node that the class is under. NO_NODE below the class's own level."""
    kinship: Calibration | None
    """Gives the chance that a wrong class is under the same node as the right one.

    It goes by the share that the class's kin under that node have of its rivals' support. Without
    it, that share is taken for the chance.
    """

    @classmethod
    def of(cls, classes: Sequence[str], kinship: Calibration | None = None) -> "Tree":
        lines = [ancestors_of(name) for name in classes]
        nodes = list(dict.fromkeys([*classes, *(node for line in lines for node in line)]))
        numbers = {node: number for number, node in enumerate(nodes)}
        ancestors = np.full((len(classes), max(map(len, lines))), NO_NODE)
        for row, line in zip(ancestors, lines, strict=True):
            row[: len(line)] = [numbers[node] for node in line]
        return cls(nodes, ancestors, kinship)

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
    chances, has_kin = _kin_shares(tree, verdicts)
    if tree.kinship:
        calibrated = tree.kinship.chance(_kin_evidence(chances)).reshape(chances.shape)
        chances = np.where(has_kin, calibrated, 0)
    # No node is less likely than one below it.
    chances = np.maximum.accumulate(chances[:, ::-1], axis=1)[:, ::-1]
    confidence = verdicts.confidence[:, None]
    return as_confidence(confidence + verdicts.doubt[:, None] * chances, confidence)


def _kin_shares(tree: Tree, verdicts: Verdicts) -> tuple[np.ndarray, np.ndarray]:
    """Query by level: the share of the rivals under the winner's node, and whether it has any."""
    rivals = verdicts.rivals()
    kin = [tree.kin(verdicts.winners, level) for level in range(tree.depth)]
    shares = np.column_stack([(rivals * is_kin).sum(axis=1) for is_kin in kin])
    return shares, np.column_stack([is_kin.sum(axis=1) > 1 for is_kin in kin])


def _kin_evidence(shares: np.ndarray) -> Evidence:
    shares = shares.ravel().clip(LEAST_SHARE, 1 - LEAST_SHARE)
    return {"intercept": np.ones(len(shares)), "kin_log_odds": np.log(shares / (1 - shares))}


def fit_kinship(tree: Tree, trials: Sequence[Trial], k: int) -> Calibration:
    """`Tree.kinship`, from every level of every wrong answer in the validation folds."""
    shares, is_under_node = [], []
    for trial in trials:
        votes = trial.narrowed(k)
        unused = np.ones(len(trial.labels))  # Rivals do not depend on the confidence.
        kin_shares, has_kin = _kin_shares(tree, Verdicts.of(votes, unused, unused))
        cases = has_kin & (votes.has_neighbour & (votes.winners != trial.labels))[:, None]
        shares.append(kin_shares[cases])
        is_under_node.append((tree.ancestors[votes.winners] == tree.ancestors[trial.labels])[cases])
    evidence = _kin_evidence(np.concatenate(shares))
    return Calibration.fit(evidence, np.concatenate(is_under_node), KINSHIP_PRIOR)


def _any_class_under(
    tree: Tree, verdicts: SetVerdicts, queries: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """For pairs of a query and a class, the chance of any class under each node of the path."""
    chances = verdicts.table[queries]
    levels = range(tree.depth)
    none_of_them = [(1 - chances * tree.kin(classes, level)).prod(axis=1) for level in levels]
    return as_confidence(1 - np.column_stack(none_of_them), verdicts.table[queries, classes, None])
