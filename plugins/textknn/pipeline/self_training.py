"""Choosing and weighing the unlabelled texts that a model learns from."""

# With more labels to a class than this, even headlines gain nothing from guesses.
MOST_LABELS_PER_CLASS = 500


def pays(labelled: int, classes: int) -> bool:
    """Whether so few texts are labelled that a model may learn from unlabelled ones."""
    return labelled <= MOST_LABELS_PER_CLASS * classes
