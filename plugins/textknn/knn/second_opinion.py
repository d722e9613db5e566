"""What a model with an encoder has beside its voter, and how that is fitted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from textknn.encoder import Encoder
from textknn.features.rows import Rows
from textknn.knn.fitting import Trial
from textknn.knn.label_sets import membership
from textknn.knn.meaning import Encoded, Meaning
from textknn.knn.search import Index
from textknn.knn.tuning import Tuning
from textknn.knn.vote import as_shares
from textknn.knn.voter import Voter

# The confidence that spares a text the encoder rises with the encoder's share of a decision, from
# the first of these to the second. Where the terms know little, even their sure answers gain.
LEAST_SURE, MOST_SURE = 0.78, 0.95
# The encoder's share of a decision, and the steepness that makes log chances of decisions.
SHARE_CHOICES = np.linspace(0, 1, 21)
STEEPNESS_CHOICES = np.geomspace(1, 32, 11)


@dataclass(frozen=True)
class SecondOpinion:
    """It answers the texts that the terms leave in doubt."""

    encoder: Encoder
    meaning: Meaning
    tuning: Tuning
    sure: float
    """A text that has this confidence by its terms is not encoded."""

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        encoded: Encoded,
        voter: Voter,
        trials: Sequence[Trial],
        tune: Callable[[Sequence[Trial]], Tuning],
        open_classes: Rows | None,
    ) -> Self:
        """`trials` are the validation folds as the terms answered them, and `tune` tuned those."""
        folds = [_Fold.of(trial, encoded, open_classes) for trial in trials]
        share = _best_share(folds)
        tuning = tune([fold.answered(share) for fold in folds])
        sure = LEAST_SURE + share * (MOST_SURE - LEAST_SURE)
        meaning = replace(Meaning.fit(voter, encoded, open_classes), share=share)
        return cls(encoder, meaning, tuning, sure)

    def with_corrections(self, index: Index, added: pa.Table) -> Self:
        """With the corrected texts as neighbours. They are the last documents of the index."""
        encoded = Encoded.of_table(added, self.encoder)
        first = index.size - added.num_rows
        places, vectors = encoded.among(index.hashes[first:])
        return replace(self, meaning=self.meaning.with_corrections(first + places, vectors))

    def only(self, kept: np.ndarray) -> Self:
        """With only the vectors of the index's documents where `kept` is True."""
        return replace(self, meaning=self.meaning.only(kept))


@dataclass(frozen=True)
class _Fold:
    """A trial of the texts that have vectors, and a Meaning that has not seen them."""

    trial: Trial
    vectors: np.ndarray
    meaning: Meaning

    @classmethod
    def of(cls, trial: Trial, encoded: Encoded, open_classes: Rows | None) -> Self:
        asked, vectors = encoded.among(trial.queries.hashes)
        trial = Trial(trial.voter, trial.queries.take(asked), trial.votes.take(asked))
        return cls(trial, vectors, Meaning.fit(trial.voter, encoded, open_classes))

    def answered(self, share: float) -> Trial:
        meaning = replace(self.meaning, share=share)
        return self.trial._replace(
            votes=meaning.votes(self.trial.voter, self.trial.votes, self.vectors)
        )

    def losses(self) -> np.ndarray:
        """The cross-entropy of the true labels, by share and by steepness."""
        voter, scores = self.trial.voter, self.trial.votes.scores
        assert scores is not None
        by_meaning = self.meaning.decisions(voter, self.vectors)
        truth = as_shares(membership(voter.label_sets, self.trial.labels, voter.classes))

        def loss(share: float, steepness: float) -> float:
            logits = steepness * ((1 - share) * scores.decisions + share * by_meaning)
            logits -= logits.max(axis=1, keepdims=True)
            return float(np.log(np.exp(logits).sum(axis=1)).sum() - (truth * logits).sum())

        return np.array([[loss(share, n) for n in STEEPNESS_CHOICES] for share in SHARE_CHOICES])


def _best_share(folds: Sequence[_Fold]) -> float:
    """The share under which the true labels are likeliest. Accuracy would be a noisier guide."""
    losses = np.sum([fold.losses() for fold in folds], axis=0)
    return float(SHARE_CHOICES[losses.min(axis=1).argmin()])
