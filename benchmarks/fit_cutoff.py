"""Fit the weights of discovery's cut-off, and write them to newwords/cutoff.tsv.

CORPORA is the folder of public corpora. GOLD is the People's Daily of January 1998, as word/tag.
"""

from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from cutoff_examples import Examples, all_examples
from harness import corpora_argument
from sklearn.linear_model import LogisticRegression

from textknn.newwords import cutoff
from textknn.newwords.characters import SHORT_LENGTH
from textknn.newwords.evidence import Shape

# An example weighs as much as the root of its uses, up to this many.
MOST_USES = 50
# A short hidden word keeps this much of its weight, as no real corpus has so many new words.
HIDDEN_WEIGHT = 0.3
# The inverse strength of the penalty on weights, and the scale of each shape's own part of them.
INVERSE_PENALTY, SHAPE_SCALE = 0.1, 0.6


class Target(NamedTuple):
    """One regression's rows: which examples they are, with their truth and weight."""

    rows: np.ndarray
    truth: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, counts: np.ndarray, among: np.ndarray) -> "Target":
        rows = np.flatnonzero(among & (counts > 0) & ~np.isnan(truth))
        return cls(rows, truth[rows], counts[rows])


def regression(inputs: np.ndarray, target: Target, examples: Examples) -> np.ndarray:
    """Logistic weights. No domain outweighs the rest by having more examples."""
    _, domain, sizes = np.unique(
        examples.domain[target.rows], return_inverse=True, return_counts=True
    )
    weights = np.sqrt(np.minimum(target.counts, MOST_USES) / sizes[domain])
    is_short = np.char.str_len(examples.word) <= SHORT_LENGTH
    weights[(examples.is_hidden & is_short)[target.rows]] *= HIDDEN_WEIGHT
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, solver="newton-cholesky")
    return model.fit(inputs, target.truth, weights / weights.mean()).coef_[0]


def fit(examples: Examples, among: np.ndarray) -> np.ndarray:
    """The weights by term and by `cutoff.COLUMNS`. The first term is the constant."""
    means, deviations = examples.terms.mean(axis=0), examples.terms.std(axis=0).clip(0.25)
    means[0] = 0
    terms = (examples.terms - means) / deviations

    # A shape's weights are shared ones plus its own, so that a rare shape borrows from the rest.
    words = Target.of(examples.is_word, examples.uses, among)
    rows, shapes = terms[words.rows], examples.shape[words.rows, None]
    inputs = np.hstack([rows, *(SHAPE_SCALE * rows * (shapes == shape) for shape in Shape)])
    shared, *own = regression(inputs, words, examples).reshape(len(Shape) + 1, -1)
    joins = Target.of(examples.is_wrong_join, examples.joins, among)
    by_join = regression(terms[joins.rows], joins, examples)

    weights = np.array([*(shared + SHAPE_SCALE * np.array(own)), by_join]) / deviations
    weights[:, 0] -= weights @ means
    return weights.T


def log_odds(examples: Examples, weights: np.ndarray) -> cutoff.Odds:
    by_column = examples.terms @ weights
    return cutoff.Odds(by_column[np.arange(len(by_column)), examples.shape], by_column[:, -1])


def precision_and_recall(odds: np.ndarray, target: Target) -> str:
    """Of what the log odds put above even, with each example counted as often as it occurs."""
    chosen, counts = odds[target.rows] > 0, np.minimum(target.counts, MOST_USES)
    right = counts @ (chosen * target.truth)
    return f"{right / (counts @ chosen):.0%} right, {right / (counts @ target.truth):.0%} found"


def check(examples: Examples) -> None:
    """Judge what jieba really lacks in each domain, by weights that were fitted without it."""
    for domain in np.unique(examples.domain):
        left_out = examples.domain == domain
        odds = log_odds(examples, fit(examples, ~left_out))
        words = Target.of(examples.is_word, examples.uses, left_out & ~examples.is_hidden)
        joins = Target.of(examples.is_wrong_join, examples.joins, left_out & ~examples.is_hidden)
        print(
            f"{domain}: words {precision_and_recall(odds.word, words)}; "
            f"wrong joins {precision_and_recall(odds.wrong_join, joins)}",
            flush=True,
        )


def write(names: list[str], weights: np.ndarray) -> None:
    width = max(map(len, names))
    lines = [
        "# The weights of the cut-off's log odds. benchmarks/fit_cutoff.py writes this file.",
        "\t".join(["term".ljust(width), *(f"{column:>10}" for column in cutoff.COLUMNS)]),
    ]
    for name, row in zip(names, weights, strict=True):
        lines.append("\t".join([name.ljust(width), *(f"{weight:10.3f}" for weight in row)]))
    Path(cutoff.__file__).with_name(cutoff.WEIGHTS_FILE).write_text(
        "\n".join([*lines, ""]), "utf-8"
    )


@click.command(help=__doc__)
@corpora_argument
@click.argument("gold", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--check", "checking", is_flag=True, help="Leave each domain out, and write nothing.")
@click.option("--without", multiple=True, metavar="DOMAIN", help="Fit without this domain.")
def main(corpora: Path, gold: Path, checking: bool, without: tuple[str, ...]) -> None:
    names, examples = all_examples(corpora, gold)
    if checking:
        check(examples)
    else:
        write(names, fit(examples, ~np.isin(examples.domain, without)))


if __name__ == "__main__":
    main()
