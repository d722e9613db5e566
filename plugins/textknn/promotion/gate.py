"""The promotion rule, as arithmetic on counts. docs/retraining.md states it in words."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from statistics import NormalDist
from typing import Literal, NamedTuple, Protocol, TypeVar

Outcome = Literal["promoted", "worse", "collapsed", "older", "held", "trial"]
TAIL = 0.025
COLLAPSE_TAIL = 0.01
Z = NormalDist().inv_cdf(1 - TAIL)


@dataclass(frozen=True)
class Comparison:
    """Both models on the challenger's held-out texts, less any that either trained on."""

    documents: int
    challenger_right: int
    champion_right: int
    both_right: int
    # The challenger on the held-out labels that are new since the champion.
    new_documents: int
    new_right: int
    # What the champion's own record predicts for those labels, and what guessing would score.
    expected: float
    chance: float


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str
    comparison: Comparison | None = None


def interval(right: int, documents: int) -> tuple[float, float]:
    """Wilson's 95% interval for an accuracy."""
    if not documents:
        return 0.0, 1.0
    centre = (right + Z**2 / 2) / (documents + Z**2)
    half = Z * math.sqrt(right * (documents - right) / documents + Z**2 / 4) / (documents + Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def so_few(successes: int, trials: int, probability: float = 0.5) -> float:
    """The chance of at most this many successes."""
    from scipy.special import bdtr

    return float(bdtr(successes, trials, probability))


def _has_collapsed(scores: Comparison) -> bool:
    """Nearer to guessing than to the champion's record, on enough texts to tell."""
    halfway = (scores.expected + scores.chance) / 2
    return (
        scores.new_right < halfway * scores.new_documents
        and so_few(scores.new_right, scores.new_documents, scores.expected) < COLLAPSE_TAIL
    )


def judge(scores: Comparison, owed: str | None = None) -> Verdict:
    """`owed` names a user's decision that only a new model can carry out."""
    if _has_collapsed(scores):
        reason = (
            f"its accuracy on {scores.new_documents:,} new held-out labels has collapsed to "
            f"{scores.new_right / scores.new_documents:.1%}, where {scores.expected:.1%} was "
            "expected: check the latest export's labels"
        )
        return Verdict("collapsed", reason, scores)
    wins = scores.challenger_right - scores.both_right
    losses = scores.champion_right - scores.both_right
    tally = f"it wins {wins:,} and loses {losses:,} of {scores.documents:,} held-out texts"
    if so_few(wins, wins + losses) >= TAIL:
        return Verdict("promoted", f"no worse than the champion: {tally}", scores)
    if owed:
        return Verdict("promoted", f"it carries out {owed}, though {tally}", scores)
    return Verdict("worse", f"worse than the champion by more than noise: {tally}", scores)


class Dated(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def day(self) -> date: ...


Entry = TypeVar("Entry", bound=Dated)


def in_order(
    champion: Entry | None, challengers: Iterable[Entry], contest: Callable[[Entry, Entry], Verdict]
) -> Iterator[tuple[Entry, Entry | None, Verdict]]:
    """Each challenger by date, with the champion that it met and the verdict."""
    for challenger in sorted(challengers, key=lambda entry: (entry.day, entry.id)):
        if champion is None:
            verdict = Verdict("promoted", "the first model")
        elif challenger.day < champion.day:
            verdict = Verdict("older", f"the champion is of a later day, {champion.day}")
        else:
            verdict = contest(challenger, champion)
        yield challenger, champion, verdict
        if verdict.outcome == "promoted":
            champion = challenger
