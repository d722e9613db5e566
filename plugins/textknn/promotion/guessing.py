"""The gate for a model that has no champion to meet: it must beat guessing."""

import math
from collections import Counter

from textknn.knn.metrics import Metrics
from textknn.labels import classes_of
from textknn.languages import sentence
from textknn.promotion.gate import COLLAPSE_TAIL, TAIL, Verdict, Z, chance_of_at_most

# Only the held-out texts outside the largest class can tell a model from always naming it.
# With fewer than this, an honest model may well get no more right than guessing does.
FEWEST_TO_BE_AHEAD = 10
# With fewer than this, it may well be ahead by no more than noise.
FEWEST_TO_BE_CLEARLY_AHEAD = 50


def judge_alone(metrics: Metrics, occasion: str) -> Verdict:
    """The verdict on a model from its own held-out answers. `occasion` says why it has no rival."""
    documents = metrics.documents
    right = round(metrics.accuracy * documents)
    texts_by_label: Counter[str] = Counter()
    for (label, _), texts in metrics.confusion.items():
        texts_by_label[label] += texts
    largest = max(texts_by_label.values())
    others = documents - largest

    errors, guessing_error_rate = documents - right, others / documents
    errs_clearly_less = chance_of_at_most(errors, documents, guessing_error_rate) < TAIL
    is_clearly_ahead = errs_clearly_less or _recalls_more_than_chance(metrics)
    if is_clearly_ahead or (right > largest and others < FEWEST_TO_BE_CLEARLY_AHEAD):
        return Verdict("promoted", occasion)

    # Laplace's rule, since a few texts may all be of one class by chance.
    guessing = (largest + 1) / (documents + 2)
    is_clearly_behind = chance_of_at_most(right, documents, guessing) < COLLAPSE_TAIL
    if others < FEWEST_TO_BE_AHEAD and not is_clearly_behind:
        reason = sentence(
            "%(reason)s, though too few texts are held out to tell it from guessing",
            reason=occasion,
        )
        return Verdict("promoted", reason)
    reason = sentence(
        "it does not beat guessing: it is right on %(right)s of %(texts)s held-out texts, "
        "and always naming the largest class would be right on %(largest)s. "
        "Check the labels and the settings",
        right=f"{right:,}",
        texts=f"{documents:,}",
        largest=f"{largest:,}",
    )
    return Verdict("guessing", reason)


def _recalls_more_than_chance(metrics: Metrics) -> bool:
    """Whether the classes' recalls add up to clearly more than those of any guessing.

    This passes a model that finds rare classes, even if naming the dominant one is right more
    often. Answers given at random, a share q of them for a class of n texts, would have a recall
    of q there, with a variance of q (1 - q) / n. The shares add up to 1, or with several labels to
    the number of classes in an answer.
    """
    answers: Counter[str] = Counter()
    for (_, predicted), documents in metrics.confusion.items():
        for name in classes_of(predicted) if predicted else ():
            answers[name] += documents
    guessing = max(1.0, answers.total() / metrics.documents)
    variance = 0.0
    for scores in metrics.classes:
        share = answers[scores.label] / metrics.documents
        variance += share * (1 - share) / scores.support
    return sum(scores.recall for scores in metrics.classes) - guessing > Z * math.sqrt(variance)
