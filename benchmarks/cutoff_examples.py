"""The examples on which discovery's cut-off is fitted.

Each domain is cut into samples of several sizes, and some known words are hidden from each. In the
news, the gold says which candidates are words and which joins are wrong. Elsewhere the hidden words
are the words, together with the model-labelled ones in cutoff_labels/.
"""

import csv
import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from harness import read_rows
from new_words import jieba_words

from textknn.engine import open_engine
from textknn.newwords.characters import SHORT_LENGTH
from textknn.newwords.evidence import Shape, are_clauses, shapes_of, terms_of
from textknn.newwords.grams import to_words
from textknn.newwords.rules import PASSES, by_spelling
from textknn.pipeline.candidates import described_sample
from textknn.settings.discovery import DiscoverySettings
from textknn.text.chinese import CHINESE
from textknn.text.hashing import text_hashes
from textknn.text.segmenter import Segmenter

SETTINGS = DiscoverySettings()
LABELS = Path(__file__).with_name("cutoff_labels")
# The samples of a domain, in characters. They do not overlap.
SAMPLE_SIZES = (10_000, 10_000, 40_000, 40_000, 500_000)
GOLD_SAMPLE_SIZES = (10_000, 10_000, 40_000, 40_000, 40_000, 200_000, 600_000)
# This share of the words is hidden, among those that are as rare as a new word would be.
HIDDEN_SHARE, MOST_HIDDEN_FREQUENCY = 0.15, 1000
HIDDEN_LONG_SHARE = 0.8  # Long words are few, so most are hidden.
CHINESE_WORD = re.compile(f"{CHINESE}{{2,}}")


class Examples(NamedTuple):
    """Candidates with what is true of each: 1, 0, or NaN where that is not known."""

    domain: np.ndarray
    word: np.ndarray
    shape: np.ndarray
    uses: np.ndarray
    joins: np.ndarray
    terms: np.ndarray
    is_hidden: np.ndarray
    is_word: np.ndarray
    is_wrong_join: np.ndarray


def raw_domains(corpora: Path) -> Iterator[tuple[str, list[str]]]:
    """Each domain's texts. None is from a test half."""
    yield "novel", (corpora / "raw/novels/金瓶梅.txt").read_text("utf-8").splitlines()
    for name in ("sogou", "titles", "duee"):
        yield name, [row["text"] for row in read_rows(corpora / name / "train.jsonl")]
    papers = read_rows(corpora / "fudan/train.jsonl")
    for name, subjects in (
        ("engineering", ("Space", "Computer", "Energy", "Electronics", "Mine")),
        ("sciences", ("Enviornment", "Agriculture", "Medical", "Sports")),
    ):
        # The start of many papers has more terms than the whole of a few.
        yield name, [row["text"][:4000] for row in papers if row["label"].endswith(subjects)]
    reviews = []
    for file in sorted((corpora / "raw/reviews").glob("*.csv")):
        with file.open(encoding="utf-8", newline="") as lines:
            reviews += [row["review"] for row in csv.DictReader(lines)]
    yield "reviews", random.Random(0).sample(reviews, len(reviews))


def read_gold(file: Path) -> list[list[str]]:
    """Each line's words. The gold parts a surname from its given name, where jieba does not."""
    text = re.sub(r"(?<!\S)(\S)/nr +(\S{1,2}/nr)", r"\1\2", file.read_text("utf-8"))
    return [[item.rpartition("/")[0] for item in line.split()] for line in text.splitlines()]


def samples(texts: list[str], sizes: tuple[int, ...]) -> Iterator[slice]:
    """Consecutive stretches of the texts, of about these sizes."""
    ends = np.cumsum([len(text) for text in texts])
    for first, last in pairwise([0, *np.searchsorted(ends, np.cumsum(sizes)).tolist()]):
        yield slice(first, last)


def hidden_from(known: dict[str, int], seed: str) -> set[str]:
    rare = [word for word, frequency in known.items() if frequency <= MOST_HIDDEN_FREQUENCY]
    rare = list(filter(CHINESE_WORD.fullmatch, rare))
    chance = random.Random(seed)
    return {
        word
        for word in rare
        if chance.random() < (HIDDEN_SHARE if len(word) < SHORT_LENGTH else HIDDEN_LONG_SHARE)
    }


def candidates(
    domain: str, texts: list[str], dictionary: Segmenter, hidden: set[str]
) -> tuple[list[str], Examples]:
    """The names of the terms, and the unknown candidates of some texts, with nothing yet known."""
    column = pa.array(texts, pa.string())
    table = pa.table({"text_hash": text_hashes(column), "text": column})
    with open_engine() as engine:
        loaded = engine.load([table], table.schema)
        grams, features, _, min_uses, _ = described_sample(loaded, SETTINGS, dictionary)
    # The rules drop some candidates, whatever the cut-off makes of them.
    could_be_added = (features["uses"] >= min_uses) & (features["freedom"] > SETTINGS.min_freedom)
    could_be_added &= by_spelling(to_words(grams), features["frequency"] > 0) == PASSES
    # jieba lists many phrases too, such as 充分发挥.
    is_hidden = np.array([word in hidden for word in to_words(grams)])
    could_be_added &= ~(is_hidden & are_clauses(features))
    kept = (features["frequency"] == 0) & (could_be_added | (features["joins"] > 0))
    grams, features = grams[kept], {name: column[kept] for name, column in features.items()}
    names, columns = zip(*terms_of(grams, features), strict=True)
    return list(names), Examples(
        domain=np.full(len(grams), domain),
        word=np.array(to_words(grams)),
        shape=shapes_of(features),
        uses=np.where(could_be_added[kept], features["uses"], 0),
        joins=features["joins"],
        terms=np.column_stack(columns).astype(np.float32),
        is_hidden=is_hidden[kept],
        is_word=np.full(len(grams), np.nan),
        is_wrong_join=np.full(len(grams), np.nan),
    )


def by_gold(examples: Examples, lines: list[list[str]], dictionary: Segmenter) -> Examples:
    """A word is one in most of its uses. A wrong join's split mostly raises word F1."""
    as_word = Counter(word for line in lines for word in line)
    split_gains: Counter[str] = Counter()
    for line in lines:
        truth = set(pairwise(accumulate(map(len, line), initial=0)))
        tokens = dictionary.cut("".join(line))
        for token, start in zip(tokens, accumulate(map(len, tokens), initial=0), strict=False):
            right = sum((at, at + 1) in truth for at in range(start, start + len(token)))
            right -= (start, start + len(token)) in truth
            # At an F1 of 0.84, one more token costs 0.42 of what one more right token gains.
            split_gains[token] += right - 0.42 * (len(token) - 1)
    is_word = np.array([as_word[word] for word in examples.word]) > examples.uses / 2
    # The gold parts every long name and term, which discovery is meant to find.
    is_word |= labelled(examples, "words") & (examples.shape == Shape.WORDS)
    is_wrong_join = np.array([split_gains[word] > 0 for word in examples.word])
    return examples._replace(is_word=is_word * 1.0, is_wrong_join=is_wrong_join * 1.0)


def by_labels(examples: Examples) -> Examples:
    """A candidate that is neither hidden nor labelled is no word.

    A pair of characters that is no word is a wrong join. Of the other joins, a sample is labelled.
    """
    is_word = labelled(examples, "words") | examples.is_hidden
    is_judged_pair = (examples.shape == Shape.PAIR) & (examples.uses > 0) & ~examples.is_hidden
    joins = [labelled(examples, "kept_joins"), labelled(examples, "wrong_joins"), is_judged_pair]
    return examples._replace(
        is_word=is_word * 1.0, is_wrong_join=np.select(joins, [0, 1, ~is_word], np.nan)
    )


def labelled(examples: Examples, name: str) -> np.ndarray:
    """Whether each example is in one of the model-labelled lists."""
    return np.isin(examples.word, (LABELS / f"{name}.txt").read_text("utf-8").split())


def all_examples(corpora: Path, gold: Path) -> tuple[list[str], Examples]:
    """The names of the terms, and the examples of every sample of every domain."""
    known, lines = jieba_words(), read_gold(gold)
    parts = []
    for domain, texts in (("news", list(map("".join, lines))), *raw_domains(corpora)):
        hidden = hidden_from(known, domain)
        base = {word: frequency for word, frequency in known.items() if word not in hidden}
        dictionary = Segmenter(base=base, folded=True)
        for stretch in samples(texts, GOLD_SAMPLE_SIZES if domain == "news" else SAMPLE_SIZES):
            names, found = candidates(domain, texts[stretch], dictionary, hidden)
            is_gold = domain == "news"
            parts.append(
                by_gold(found, lines[stretch], dictionary) if is_gold else by_labels(found)
            )
    return names, Examples(*map(np.concatenate, zip(*parts, strict=True)))
