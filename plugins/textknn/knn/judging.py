"""From votes to verdicts, by what was tuned on the validation folds."""

from typing import NamedTuple

import numpy as np

from textknn.knn.confidence import DECIMALS, evidence
from textknn.knn.junk import Substance
from textknn.knn.queries import Queries
from textknn.knn.set_confidence import class_chances
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.tuning import Tuning
from textknn.knn.verdicts import Verdicts
from textknn.knn.voter import Votes


class Judged(NamedTuple):
    """What a model makes of some texts, whatever the settings for answering."""

    queries: Queries
    wide: Votes
    """With enough neighbours for an explanation, however few of them vote."""
    verdicts: Verdicts | SetVerdicts
    """With a column for each of the model's `classes`."""
    answered: np.ndarray
    """Whether there is anything to go on."""

    def in_doubt(self, sure: float) -> np.ndarray:
        """Whether each text says something, and has less than this confidence."""
        is_sure = self.answered & (self.verdicts.confidence >= sure)
        return np.asarray(self.queries.has_content & ~is_sure)

    def overrule(self, texts: np.ndarray, wide: Votes, verdicts: Verdicts | SetVerdicts) -> None:
        """In place, give some of the texts other neighbours and verdicts."""
        own, others = (*self.wide.found, *self.verdicts), (*wide.found, *verdicts)
        for whole, part in zip(own, others, strict=True):
            if isinstance(whole, np.ndarray):
                whole[texts] = part
        self.answered[texts] = wide.has_neighbour


def verdicts_of(votes: Votes, substance: Substance, tuning: Tuning) -> Verdicts | SetVerdicts:
    """The chance of each class, lowered for junk and for what may be of no known class."""
    calibration = tuning.calibration
    familiar = np.ones(len(votes.shares))
    if tuning.junk:
        familiar = tuning.junk.factors(substance, votes.found.similarities.max(axis=1))
    if tuning.set_threshold is not None:
        chances = _lowered(class_chances(votes, calibration), familiar)
        return SetVerdicts(calibration.as_shown(chances), tuning.set_threshold)
    if tuning.novelty:
        chance, kept = tuning.novelty.judge(evidence(votes), calibration)
        familiar = familiar * kept
    else:
        chance = calibration.chance(evidence(votes))
    return Verdicts.of(votes, calibration.as_shown(chance * familiar), familiar)


def _lowered(chances: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each query's chances times its factor, rounded so that its best class stays the best.

    The chances of junk would all round to 0, and the first class by name would be its answer.
    """
    lowered = (chances * factors[:, None]).round(DECIMALS)
    best = chances.argmax(axis=1)
    overtaken = np.flatnonzero(lowered.argmax(axis=1) != best)
    lowered[overtaken, best[overtaken]] += 10.0**-DECIMALS
    return lowered
