"""Lowering the confidence in a text that may be of a class that the model has never seen.

Such a text often has a clear winner, but no class scores high, and no training text is close.
Validation has no such texts to learn that from, so the weights here are fixed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textknn.knn.confidence import Calibration, Evidence

# The weight of each feature, once it is standardised over the validation texts.
SIGNS_OF_FAMILIARITY = {"best_decision": 3.0, "best_similarity": 1.0}
# The log odds that a text is familiar have this mean and standard deviation in validation.
MEAN_LOG_ODDS, SPREAD_OF_LOG_ODDS = 2.0, 1.9
# A text that is surely unfamiliar keeps this much of its calibrated confidence.
LEAST_KEPT = 0.92
RECALIBRATION_PRIOR = {"intercept": 0.5, "log_odds": 1.0}
# A feature that varies less than this in validation says nothing.
LEAST_SPREAD = 1e-6
LEAST_CHANCE = 1e-9


@dataclass(frozen=True)
class Novelty:
    """Ranks answers by the chance that they are both familiar and right, and calibrates that."""

    familiarity: Calibration
    recalibration: Calibration
    least_kept: float

    @classmethod
    def fit(cls, found: Evidence, right: np.ndarray, calibration: Calibration) -> Self:
        """From validation answers, and the calibration that was fitted to them."""
        familiarity = Calibration(_standardised_weights(found), highest=1)
        both = _log_odds(calibration.chance(found) * familiarity.chance(found))
        return cls(familiarity, Calibration.fit(both, right, RECALIBRATION_PRIOR), LEAST_KEPT)

    def judge(self, found: Evidence, calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
        """Each answer's chance of being right, and the share of that to keep."""
        familiar = self.familiarity.chance(found)
        chance = self.recalibration.chance(_log_odds(calibration.chance(found) * familiar))
        return chance, self.least_kept + (1 - self.least_kept) * familiar


def _standardised_weights(found: Evidence) -> dict[str, float]:
    """The weights that give the validation answers the stated mean and spread of log odds."""
    weights = {
        name: weight / spread
        for name, weight in SIGNS_OF_FAMILIARITY.items()
        if (spread := float(found[name].std())) > LEAST_SPREAD
    }
    if not weights:
        return {"intercept": MEAN_LOG_ODDS}
    sums = np.sum([weight * found[name] for name, weight in weights.items()], axis=0)
    scale = SPREAD_OF_LOG_ODDS / float(sums.std())
    intercept = MEAN_LOG_ODDS - scale * float(sums.mean())
    return {"intercept": intercept} | {name: scale * weight for name, weight in weights.items()}


def _log_odds(chance: np.ndarray) -> Evidence:
    chance = chance.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    return {"intercept": np.ones(len(chance)), "log_odds": np.log(chance / (1 - chance))}
