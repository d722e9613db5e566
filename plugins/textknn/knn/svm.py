"""One-against-the-rest linear SVMs, by dual coordinate descent (Hsieh et al., 2008).

The loss is the squared hinge, with each class's positives weighted up to balance the classes. For
each class, a term's penalty is inversely proportional to its naive Bayes log ratio, so terms that
lean toward or away from the class are cheap to use (after Wang and Manning's NBSVM, 2012).
"""

import numpy as np

from textknn.compiled import AHEAD, inner, kernel, prefetch
from textknn.features.rows import Rows, add_products, blank_rows, fetch_row, fetch_weights
from textknn.knn.label_sets import singletons

EPOCHS = 3
TOLERANCE = 0.1  # A dual variable with a smaller gradient is left as it is.
# The bias starts at "not this class", and is drawn back there as a term with this ratio is to 0.
FIRST_BIAS, BIAS_RATIO = -1, 0.1
PRIOR_DOCUMENTS = 2.0  # Smooths the log ratios.
# Ratios are tabulated for terms in fewer documents than these: of the class, and in all.
TABULATED_IN_CLASS, TABULATED_COUNTS = 8, 256
TINY = 1e-9  # Keeps a sum that is a divisor from being 0.


def fit_svm(
    rows: Rows,
    labels: np.ndarray,
    chosen: np.ndarray,
    width: int,
    classes: int,
    sets: Rows | None = None,
    ratio_power: float = 1.0,
    open_classes: Rows | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (term by class) and biases, from the `chosen` rows.

    A label is a class, or else a row of `sets`, which has its classes. A `ratio_power` above 1
    makes the most telling terms cheaper still. The SVMs of a label's `open_classes` skip its rows.
    """
    own_classes = (singletons(classes) if sets is None else sets).take(labels)
    if open_classes is None:
        skipped = blank_rows(np.zeros(len(labels), np.int64))
    else:
        skipped = open_classes.take(labels)
    # NumPy gives large arrays huge pages, which speeds up random access. Numba does not.
    log_ratios = np.zeros((classes, width), np.float32)
    coefficients = np.zeros((width, classes), np.float32)
    _fill_log_ratios(rows, own_classes, chosen, ratio_power, log_ratios)
    class_sizes = np.bincount(own_classes.take(chosen).columns, minlength=classes)
    costs = class_sizes.sum() / classes / np.maximum(class_sizes, 1)
    shuffle = np.random.default_rng(0)
    order = np.concatenate([shuffle.permutation(chosen) for _ in range(EPOCHS)])
    biases = _descend(rows, own_classes, skipped, order, log_ratios, costs, coefficients)
    return coefficients, biases


@kernel
def _fill_log_ratios(
    rows: Rows, own_classes: Rows, chosen: np.ndarray, power: float, log_ratios: np.ndarray
) -> None:
    """Fill in R = |ln P(term | class) - ln P(term | other classes)| ** power, class by term.

    Each class's ratios are then scaled so that the mean of x·Rx over the rows x is 1.
    """
    offsets, terms, values = rows
    classes, width = log_ratios.shape
    # The table first holds the number of each class's documents that have each term.
    documents, squares = np.zeros(width, np.float32), np.zeros(width, np.float32)
    class_entries, all_entries = np.ones(classes), classes
    for row in chosen:
        all_entries += offsets[row + 1] - offsets[row]
        for at in range(offsets[row], offsets[row + 1]):
            documents[terms[at]] += 1
            squares[terms[at]] += values[at] * values[at]
        for own in range(own_classes.offsets[row], own_classes.offsets[row + 1]):
            label = own_classes.columns[own]
            class_documents = log_ratios[label]
            class_entries[label] += offsets[row + 1] - offsets[row]
            for at in range(offsets[row], offsets[row + 1]):
                class_documents[terms[at]] += 1
    tabulated = np.empty((TABULATED_IN_CLASS, TABULATED_COUNTS))
    for label in range(classes):
        share, ratios = class_entries[label] / all_entries, log_ratios[label]
        # Most terms are rare, and those share a few values.
        for count in range(TABULATED_COUNTS):
            tabulated[0, count] = _raised(np.log1p(count / (1 - share) / PRIOR_DOCUMENTS), power)
            for inside in range(1, min(TABULATED_IN_CLASS, count + 1)):
                tabulated[inside, count] = _log_ratio(inside, count - inside, share, power)
        total = TINY
        for term in range(width):
            in_class, in_all = ratios[term], documents[term]
            if (in_class < TABULATED_IN_CLASS) & (in_all < TABULATED_COUNTS):
                ratios[term] = tabulated[np.uint32(in_class), np.uint32(in_all)]
            else:
                ratios[term] = _log_ratio(in_class, in_all - in_class, share, power)
            total += ratios[term] * squares[term]
        for term in range(width):
            ratios[term] *= len(chosen) / total


@inner
def _log_ratio(inside: float, outside: float, share: float, power: float) -> float:
    """R for a term in so many documents inside and outside a class with this share of entries."""
    ratio = (inside / share + PRIOR_DOCUMENTS) / (outside / (1 - share) + PRIOR_DOCUMENTS)
    return _raised(abs(np.log(ratio)), power)


@inner
def _raised(ratio: float, power: float) -> float:
    """ratio ** power. It is slow, and so is left out where the power is 1."""
    return ratio if power == 1 else float(ratio**power)


@kernel
def _descend(
    rows: Rows,
    own_classes: Rows,
    skipped: Rows,
    order: np.ndarray,
    log_ratios: np.ndarray,
    costs: np.ndarray,
    coefficients: np.ndarray,
) -> np.ndarray:
    """Fill the coefficients w, and return the biases, by a step for each row x in `order`.

    For each class, with y = 1 if the row is of it and -1 if not, the row's dual variable a becomes
    max(0, a - (y w·x - 1 + a / 2C) / (x·Rx + 1 / 2C)), and w moves by y Rx times the change in a.
    C is the class's cost for its own rows, and 1 for the others. `skipped` classes take no step.
    """
    offsets, all_terms, all_values = rows
    classes, width = log_ratios.shape
    biases = np.full(classes, FIRST_BIAS, np.float32)
    duals = np.zeros((len(offsets) - 1, classes), np.float32)
    signs = np.empty(classes, np.int8)  # Each class's y, or 0 if it is skipped.
    decisions, direction = np.empty(classes, np.float32), np.empty(width, np.float32)
    for step, row in enumerate(order):
        _fetch_coming(rows, own_classes, skipped, order[step:], duals, coefficients)
        terms = all_terms[offsets[row] : offsets[row + 1]]
        values = all_values[offsets[row] : offsets[row + 1]]
        for label in range(classes):
            decisions[label], signs[label] = biases[label], -1
        for own in range(own_classes.offsets[row], own_classes.offsets[row + 1]):
            signs[own_classes.columns[own]] = 1
        for other in range(skipped.offsets[row], skipped.offsets[row + 1]):
            signs[skipped.columns[other]] = 0
        add_products(terms, values, coefficients, decisions)
        for label in range(classes):
            y, ridge = (1, 0.5 / costs[label]) if signs[label] == 1 else (-1, 0.5)
            gradient = y * decisions[label] - 1 + ridge * duals[row, label]
            if gradient > -TOLERANCE and (gradient < TOLERANCE or duals[row, label] == 0):
                continue
            if signs[label] == 0:
                continue
            curvature = np.float32(BIAS_RATIO + ridge)
            for at in range(len(terms)):
                direction[at] = values[at] * log_ratios[label, np.uint32(terms[at])]
                curvature += values[at] * direction[at]
            dual = max(duals[row, label] - gradient / curvature, 0)
            change = np.float32(y * (dual - duals[row, label]))
            duals[row, label] = dual
            biases[label] += change * BIAS_RATIO
            for at in range(len(terms)):
                coefficients[np.uint32(terms[at]), label] += change * direction[at]
    return biases


@inner
def _fetch_coming(
    rows: Rows,
    own_classes: Rows,
    skipped: Rows,
    order: np.ndarray,
    duals: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Start loading what the steps after `order[0]` read, since shuffled rows lie far apart.

    A row's offsets lead to its terms, and those to their coefficients, each a step later.
    """
    if len(order) <= 3:
        return
    prefetch(rows.offsets, order[3])
    prefetch(own_classes.offsets, order[3])
    prefetch(skipped.offsets, order[3])
    prefetch(duals, order[3] * duals.shape[1])
    fetch_row(rows, order[2])
    fetch_row(own_classes, order[2])
    start, stop = rows.offsets[order[1]], rows.offsets[order[1] + 1]
    for at in range(start, min(stop, start + AHEAD)):
        fetch_weights(coefficients, rows.columns[at])
