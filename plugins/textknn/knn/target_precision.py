"""Finding the least confidence at which a model's answers are as precise as a user asks.

Precision is the share of the classes given that are true of their texts. With several labels a
text may be given several classes, and with levels it is given the deepest that is sure enough.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from textknn.knn.metrics import holds
from textknn.labels import LabelKind, ancestors_of
from textknn.languages import _

# A precision counts as shown when the true one is at least as high with this probability.
CERTAINTY = 0.9
# Lower than any threshold.
NEVER = -1.0

Outcome = Literal["reached", "too_few", "out_of_reach"]
# The classes that a text may be given, each with its confidence.
Candidates = Mapping[str, float]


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
        figures = _(
            "from a confidence of %(confidence)s, %(answered)s of held-out texts are answered, "
            "with a precision of %(precision)s",
            confidence=f"{self.min_confidence:.4g}",
            answered=f"{self.answered_share:.1%}",
            precision=f"{self.precision:.1%}",
        )
        values = {"target": f"{self.target * 100:g}%", "figures": figures}
        if self.outcome == "reached":
            return _("%(target)s is reached: %(figures)s", **values)
        if self.outcome == "too_few":
            return _("too few texts are held out to be sure of %(target)s: %(figures)s", **values)
        return _("%(target)s is NOT reached at any confidence. At best, %(figures)s", **values)


class _Claim(NamedTuple):
    """A class that is given to a text at each threshold above `displaced`, up to `confidence`."""

    confidence: float
    displaced: float
    """The confidence of the surest class below it, which says more."""
    is_right: bool


def find_threshold(
    truth: Sequence[str], candidates: Sequence[Candidates], kind: LabelKind, target: float
) -> Threshold:
    """The least confidence from which the answers are shown to have the `target` precision.

    Each text has its true label, and its candidates as `Model.candidates` gives them.
    """
    pairs = zip(truth, candidates, strict=True)
    claims = np.array([claim for label, each in pairs for claim in _claims(label, each, kind)])
    if not len(claims):
        return Threshold(target, "out_of_reach", 0.0, 0.0, 0.0)
    confidence, displaced, is_right = claims.T
    right = is_right.astype(bool)
    steps = np.unique(confidence)
    given = _reaching(confidence, steps) - _reaching(displaced, steps)
    correct = _reaching(confidence[right], steps) - _reaching(displaced[right], steps)

    shown = _lower_bound(correct, given)
    enough = shown >= target
    # Of equals, argmax takes the first, which is the least confidence.
    chosen = int(np.argmax(enough if enough.any() else shown))
    least, precision = float(steps[chosen]), float(correct[chosen] / given[chosen])
    outcome: Outcome = "reached"
    if not enough.any():
        outcome = "too_few" if precision >= target else "out_of_reach"
    answered = sum(max(each.values(), default=NEVER) >= least for each in candidates)
    return Threshold(target, outcome, least, answered / len(truth), precision)


def _claims(label: str, candidates: Candidates, kind: LabelKind) -> Iterator[_Claim]:
    """What is said of one text at some threshold."""
    displaced: dict[str, float] = {}
    if kind.levels:
        for path, confidence in candidates.items():
            for above in ancestors_of(path)[:-1]:
                displaced[above] = max(confidence, displaced.get(above, NEVER))
    for name, confidence in candidates.items():
        if confidence > displaced.get(name, NEVER):
            yield _Claim(confidence, displaced.get(name, NEVER), holds(name, label, kind))


def _reaching(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """For each step, how many values are at least as high."""
    return len(values) - np.searchsorted(np.sort(values), steps)


def _lower_bound(correct: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Clopper and Pearson's one-sided bound on each share of correct answers."""
    from scipy.special import betaincinv

    return np.where(correct > 0, betaincinv(correct, given - correct + 1, 1 - CERTAINTY), 0.0)
