"""Compare the segmenter with jieba on all of Sogou: the same tokens, and speed on one core.

python benchmarks/segmenter.py CORPORA
"""

import json
import time
from collections import Counter
from pathlib import Path

import click
import jieba
import numpy as np
from harness import corpora_argument

from textknn.text.codes import decode_strings
from textknn.text.segmenter import Segmenter

USER_WORDS = {"牙防组": None, "台军": 3, "超级女声": 200, "的是": 90000, "3G手机": None}
REMOVALS = 50_000


def hmm_joins(texts: list[str]) -> list[str]:
    """The Chinese tokens that jieba's dictionary lacks, the commonest first."""
    known, segmenter = jieba.Tokenizer(), Segmenter()
    known.initialize()
    counts = Counter(token for text in texts for token in segmenter.cut(text) if len(token) > 1)
    unknown = (token for token, _ in counts.most_common() if not known.FREQ.get(token))
    return [token for token in unknown if not token.isascii()]


def compare(texts: list[str], words: dict[str, int | None]) -> str:
    theirs, ours = jieba.Tokenizer(), Segmenter(words)
    theirs.initialize()
    for word, frequency in words.items():
        theirs.add_word(word, frequency)
    ours.cut("预热")
    seconds = np.zeros(3)
    different = 0
    # Taking turns spreads any change in the machine's load over all three.
    for start in range(0, len(texts), 1000):
        batch = texts[start : start + 1000]
        clock = [time.process_time()]
        expected = [theirs.lcut(text) for text in batch]
        clock.append(time.process_time())
        ours.ends(*decode_strings(batch))
        clock.append(time.process_time())
        tokens = [ours.cut(text) for text in batch]
        clock.append(time.process_time())
        seconds += np.diff(clock)
        different += sum(left != right for left, right in zip(expected, tokens, strict=True))
    slow, ends, strings = sum(map(len, texts)) / seconds / 1e6
    return (
        f"{different} of {len(texts):,} texts differ. Million characters a CPU second: "
        f"jieba {slow:.2f}, token ends {ends:.1f} ({ends / slow:.0f}x), "
        f"Python strings {strings:.1f} ({strings / slow:.0f}x)"
    )


@click.command(help=__doc__)
@corpora_argument
def main(corpora: Path) -> None:
    files = [corpora / "sogou" / f"{split}.jsonl" for split in ("train", "test")]
    texts = [json.loads(line)["text"] for file in files for line in file.read_bytes().splitlines()]
    print("jieba's dictionary:", compare(texts, {}), flush=True)
    print("with user words:   ", compare(texts, USER_WORDS), flush=True)
    removals = dict.fromkeys(hmm_joins(texts)[:REMOVALS], 0)
    print(f"with {len(removals):,} removals:", compare(texts, dict(removals)))


if __name__ == "__main__":
    main()
