"""Finding the least confidence at which a model's answers are as precise as a user asks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

# A precision counts as shown when the true one is at least as high with this probability.
CERTAINTY = 0.9

Outcome = Literal["reached", "too_few", "out_of_reach"]


@dataclass(frozen=True)
class Threshold:
    """The confidence to answer from, and what it gave on the held-out texts."""

    target: float
    outcome: Outcome
    """Unless the target is `reached`, this is the threshold that comes nearest to showing it."""
    min_confidence: float
    answered_share: float
    precision: float

    def __str__(self) -> str:
        figures = (
            f"from a confidence of {self.min_confidence:.4g}, {self.answered_share:.1%} of "
            f"held-out texts are answered, with a precision of {self.precision:.1%}"
        )
        target = f"{self.target * 100:g}%"
        if self.outcome == "reached":
            return f"{target} is reached: {figures}"
        if self.outcome == "too_few":
            return f"too few texts are held out to be sure of {target}: {figures}"
        return f"{target} is NOT reached at any confidence. At best, {figures}"


def find_threshold(right: np.ndarray, confidence: np.ndarray, target: float) -> Threshold:
    """The least confidence from which the answers are shown to be right at the `target` rate.

    Both arrays have an entry for each text. A text that got no answer has NaN for a confidence.
    """
    answered = ~np.isnan(confidence)
    if not answered.any():
        return Threshold(target, "out_of_reach", 0.0, 0.0, 0.0)
    candidates, steps = np.unique(confidence[answered], return_inverse=True)
    given = _sums_from_each(np.bincount(steps))
    correct = _sums_from_each(np.bincount(steps, right[answered]))
    shown = _lower_bound(correct, given)
    enough = shown >= target
    # Of equals, argmax takes the first, which is the least confidence.
    chosen = int(np.argmax(enough if enough.any() else shown))
    precision = float(correct[chosen] / given[chosen])
    outcome: Outcome = "reached"
    if not enough.any():
        outcome = "too_few" if precision >= target else "out_of_reach"
    share = float(given[chosen] / len(confidence))
    return Threshold(target, outcome, float(candidates[chosen]), share, precision)


def _sums_from_each(counts: np.ndarray) -> np.ndarray:
    """For each position, the sum of the counts from there to the end."""
    return np.cumsum(counts[::-1])[::-1]


def _lower_bound(correct: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Clopper and Pearson's one-sided bound on each share of correct answers."""
    from scipy.special import betaincinv

    return np.where(correct > 0, betaincinv(correct, given - correct + 1, 1 - CERTAINTY), 0.0)
