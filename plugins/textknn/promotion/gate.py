"""The promotion rule, as arithmetic on counts. docs/retraining.md states it in words."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from textknn.languages import sentence

Outcome = Literal["promoted", "worse", "collapsed", "guessing", "older", "held", "trial"]
# A difference is more than noise if chance would give it less often than this.
TAIL = 0.025
# The same, for the tests that refuse a model outright.
COLLAPSE_TAIL = 0.01
Z = NormalDist().inv_cdf(1 - TAIL)


@dataclass(frozen=True)
class Comparison:
    """Both models on the challenger's held-out texts, less any that either learnt from."""

    documents: int
    challenger_right: int
    champion_right: int
    both_right: int
    # The challenger on the held-out labels that are new since the champion. Each class of a
    # set counts as a label.
    new_documents: int
    new_right: int
    # What the champion's own record predicts for those labels, and what guessing would score.
    expected: float
    chance: float
    # Where neither is right, one may have more of the text's set or path than the other.
    challenger_nearer: int = 0
    champion_nearer: int = 0

    @property
    def wins(self) -> int:
        """On how many texts the challenger's answer is the better one."""
        return self.challenger_right - self.both_right + self.challenger_nearer

    @property
    def losses(self) -> int:
        """On how many texts the champion's answer is the better one."""
        return self.champion_right - self.both_right + self.champion_nearer


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str
    comparison: Comparison | None = None
    champion_is_damaged: bool = False


def wilson_interval(right: int, documents: int) -> tuple[float, float]:
    """Wilson's 95% interval for an accuracy."""
    if not documents:
        return 0.0, 1.0
    centre = (right + Z**2 / 2) / (documents + Z**2)
    half = Z * math.sqrt(right * (documents - right) / documents + Z**2 / 4) / (documents + Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def chance_of_at_most(successes: int, trials: int, probability: float = 0.5) -> float:
    """The binomial distribution function."""
    from scipy.special import bdtr

    return float(bdtr(successes, trials, probability))


def _has_collapsed(scores: Comparison) -> bool:
    """Nearer to guessing than to the champion's record, on enough texts to tell."""
    halfway = (scores.expected + scores.chance) / 2
    return (
        scores.new_right < halfway * scores.new_documents
        and chance_of_at_most(scores.new_right, scores.new_documents, scores.expected)
        < COLLAPSE_TAIL
    )


def tally(scores: Comparison) -> str:
    """In words, on how many texts the challenger does better than the champion, and worse."""
    return sentence(
        "it wins %(wins)s and loses %(losses)s of %(texts)s held-out texts",
        wins=f"{scores.wins:,}",
        losses=f"{scores.losses:,}",
        texts=f"{scores.documents:,}",
    )


def judge(scores: Comparison, pending_change: str | None = None) -> Verdict:
    """The verdict on a challenger.

    `pending_change` names a user's decision that the challenger carries out and the champion
    does not. It lets a worse model through.
    """
    if _has_collapsed(scores):
        reason = sentence(
            "its accuracy on %(labels)s new held-out labels has collapsed to %(accuracy)s, "
            "where %(expected)s was expected: check the latest export's labels",
            labels=f"{scores.new_documents:,}",
            accuracy=f"{scores.new_right / scores.new_documents:.1%}",
            expected=f"{scores.expected:.1%}",
        )
        return Verdict("collapsed", reason, scores)
    counts = tally(scores)
    if chance_of_at_most(scores.wins, scores.wins + scores.losses) >= TAIL:
        reason = sentence("no worse than the champion: %(reason)s", reason=counts)
        return Verdict("promoted", reason, scores)
    if pending_change:
        reason = sentence(
            "it carries out %(change_reason)s, though %(reason)s",
            change_reason=pending_change,
            reason=counts,
        )
        return Verdict("promoted", reason, scores)
    reason = sentence("worse than the champion by more than noise: %(reason)s", reason=counts)
    return Verdict("worse", reason, scores)
