"""The chance that an answer is right, by logistic regression on validation answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from textknn.knn.voter import Votes

Evidence = dict[str, np.ndarray]
"""Each feature of the regression, by name, with a value for each answer."""

# The weights that are assumed where there are too few validation answers to learn from.
PRIOR = {
    "intercept": -2.0,
    "vote_share": 1.5,
    "vote_margin": 1.5,
    "best_similarity": 1.0,
    "vote_share_to_the_8th": 0.0,
    "decision_margin": 0.0,
    "decision_margin_root": 0.0,
    "decision": 0.0,
}
PRIOR_STRENGTH = 0.25
NEWTON_STEPS = 25
HIGHEST_CONFIDENCE = 0.9999  # Only a person's label gets 1.
DECIMALS = 4


def evidence(votes: Votes) -> Evidence:
    """What speaks for each query's winning class. A margin is its lead over the next class.

    Saved models weigh these by name, so a feature that is worked out differently needs a new name.
    """
    queries, winners = np.arange(len(votes.shares)), votes.winners

    def margin(table: np.ndarray) -> np.ndarray:
        others = table.astype(np.float64)
        others[queries, winners] = -np.inf
        return table[queries, winners] - others.max(axis=1)

    decision = decision_margin = best_decision = np.zeros(len(queries))
    if votes.scores is not None:
        decisions = votes.scores.decisions
        scored, best_decision = decisions.shape[1], decisions.max(axis=1)
        # A class that came with a correction has no decision, and ranks with the least likely.
        if unscored := votes.shares.shape[1] - scored:
            decisions = np.pad(decisions, ((0, 0), (0, unscored)), "minimum")
        decision = np.where(winners < scored, decisions[queries, winners], 0)
        # A winner with a negative margin won by a close neighbour, which other features show.
        decision_margin = np.maximum(margin(decisions), 0)
    share = votes.shares[queries, winners]
    return {
        "intercept": np.ones(len(queries)),
        "vote_share": share,
        "vote_margin": margin(votes.shares),
        "best_similarity": votes.found.similarities.max(axis=1),
        # Near 0 unless the vote is all but unanimous.
        "vote_share_to_the_8th": share**8,
        "decision_margin": decision_margin,
        "decision_margin_root": np.sqrt(decision_margin),
        "decision": decision,
        "best_decision": best_decision,
    }


@dataclass(frozen=True)
class Calibration:
    """A fitted regression: the weight of each feature, and a ceiling on the result."""

    weights: dict[str, float]
    highest: float

    @classmethod
    def fit(
        cls, found: Evidence, right: np.ndarray, assumed: dict[str, float] | None = None
    ) -> Self:
        """The likeliest weights, drawn toward `assumed` or else PRIOR, by Newton's method."""
        assumed = assumed or PRIOR
        features, prior = _matrix(found, assumed), np.array(list(assumed.values()))
        weights = np.zeros(len(prior))
        for _ in range(NEWTON_STEPS):
            chance = _logistic(features, weights)
            gradient = features.T @ (chance - right) + PRIOR_STRENGTH * (weights - prior)
            hessian = (features.T * chance * (1 - chance)) @ features
            weights -= np.linalg.solve(hessian + PRIOR_STRENGTH * np.eye(len(prior)), gradient)
        return cls(dict(zip(assumed, weights.tolist(), strict=True)), HIGHEST_CONFIDENCE)

    def chance(self, found: Evidence) -> np.ndarray:
        """The regression's value for each answer."""
        return _logistic(_matrix(found, self.weights), np.array(list(self.weights.values())))

    def confidence(self, found: Evidence) -> np.ndarray:
        """The chance that each answer is right, as it is shown."""
        return self.as_shown(self.chance(found))

    def as_shown(self, chance: np.ndarray) -> np.ndarray:
        return chance.round(DECIMALS).clip(max=self.highest)


def _matrix(found: Evidence, names: Iterable[str]) -> np.ndarray:
    """The named features, answer by feature."""
    return np.column_stack([found[name] for name in names])


def _logistic(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-features · weights)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh((features * weights).sum(axis=1) / 2)
