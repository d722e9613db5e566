"""A network with one hidden layer, which tells known words from other candidates.

    P(known | x) = sigmoid(relu(x W + b) . v + c)

It stands in for scikit-learn's MLPClassifier. `benchmarks/new_words.py network` compares the two.
"""

from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from textknn.threads import in_threads

FOLDS = 4
HIDDEN_UNITS = 64
BATCH_ROWS = 512
# Training takes as many steps as this many passes over the rows would, within these bounds.
EPOCHS, LEAST_STEPS, MOST_STEPS = 6, 100, 500
# The learning rate rises towards this over the first steps, and falls to 0 at the last.
LEARNING_RATE, WARM_UP_STEPS = 0.02, 30
# Each step takes this share, times the learning rate, off every parameter.
WEIGHT_DECAY = 0.15
# The weight of the latest step in Adam's running means of the gradient and of its square.
MEAN_RATE, SQUARE_RATE = 0.1, 0.01
EPSILON = 1e-8  # Keeps Adam from dividing by zero.


class Layers(NamedTuple):
    """W, b, v and c, as views of one flat array that the optimiser updates."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray
    output_bias: np.ndarray

    @classmethod
    def of(cls, parameters: np.ndarray) -> Self:
        """The views of a flat array that holds the four in order."""
        rows = parameters[:-1].reshape(-1, HIDDEN_UNITS)
        return cls(rows[:-2], rows[-2], rows[-1], parameters[-1:])

    def forward(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's hidden activations, and its logit."""
        hidden = inputs @ self.hidden_weights
        hidden += self.hidden_biases
        np.maximum(hidden, 0, out=hidden)
        return hidden, hidden @ self.output_weights + self.output_bias

    def gradient(self, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The gradient of the mean log loss, laid out as the flat array is."""
        hidden, logits = self.forward(inputs)
        errors = (sigmoid(logits) - labels) / len(labels)
        # An error flows back only through the units that were active.
        unit_errors = np.sign(hidden)
        unit_errors *= errors[:, None]
        by_layer = Layers(
            hidden_weights=inputs.T @ unit_errors * self.output_weights,
            hidden_biases=unit_errors.sum(axis=0) * self.output_weights,
            output_weights=errors @ hidden,
            output_bias=errors.sum(),
        )
        return np.concatenate(by_layer, axis=None)


def out_of_fold(inputs: np.ndarray, known: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's probability of being known, from a network that was fitted without that row."""
    folds = np.arange(len(known)) % FOLDS
    probability = np.empty(len(known))

    def predict(fold: int) -> np.ndarray:
        return fit_and_predict(inputs, known, weights * (folds != fold), inputs[fold::FOLDS], fold)

    # On products this small, BLAS's own threads cost twentyfold on a busy machine.
    with threadpool_limits(1, "blas"):
        for fold, predicted in enumerate(in_threads(predict, range(FOLDS))):
            probability[fold::FOLDS] = predicted
    return probability


def fit_and_predict(
    inputs: np.ndarray, known: np.ndarray, weights: np.ndarray, queries: np.ndarray, seed: int
) -> np.ndarray:
    """Fit a network by AdamW on the log loss, and return its probability for each query."""
    random = np.random.default_rng(seed)
    labels = known.astype(np.float32)
    width = inputs.shape[1]
    parameters = np.zeros((width + 2) * HIDDEN_UNITS + 1, np.float32)
    layers = Layers.of(parameters)
    layers.hidden_weights[:] = random.standard_normal((width, HIDDEN_UNITS)) / width**0.5
    layers.output_weights[:] = random.standard_normal(HIDDEN_UNITS) / HIDDEN_UNITS**0.5

    mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
    batches = draw_batches(weights, random)
    for step, rows in enumerate(batches, 1):
        gradient = layers.gradient(inputs.take(rows, axis=0), labels[rows])
        mean += MEAN_RATE * (gradient - mean)
        square += SQUARE_RATE * (gradient * gradient - square)
        rate = LEARNING_RATE * (1 - step / len(batches)) * min(1, step / WARM_UP_STEPS)
        parameters -= rate * (mean / (np.sqrt(square) + EPSILON) + WEIGHT_DECAY * parameters)
    _, logits = layers.forward(queries)
    return sigmoid(logits.astype(float))


def draw_batches(weights: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows of each step's batch, drawn with replacement in proportion to `weights`."""
    steps = min(max(EPOCHS * len(weights) // BATCH_ROWS, LEAST_STEPS), MOST_STEPS)
    times_drawn = random.multinomial(steps * BATCH_ROWS, weights / weights.sum())
    rows = np.repeat(np.arange(len(weights)), times_drawn)
    return random.permutation(rows).reshape(steps, BATCH_ROWS)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-logit)), in a form that cannot overflow."""
    return (1 + np.tanh(logits / 2)) / 2
