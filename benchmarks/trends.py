"""Measure rising words on public texts with made-up dates. CORPORA is the folder of corpora."""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import click
import pyarrow as pa
from harness import TEXTKNN, corpora_argument, measure, read_rows

import textknn

FIRST_DAY, DAYS, PERIOD_DAYS = date(2025, 1, 1), 365, 30
PLANTED_SHARE, TOP = 0.015, 5
NAME_STARTS = "锦翠澜鹿梧栖云枫岚璟瑞金青紫龙凤碧玉和天海清东南新华银春"
NAME_MIDDLES = "澜湖鸣桐溪桂岭霞江山水竹松泉荷月星石柳沙"
NAME_ENDS = (
    "雅苑",
    "新村",
    "花园",
    "家园",
    "华庭",
    "名邸",
    "湾村",
    "桥镇",
    "坪路",
    "佳都",
    "府邸",
    "里巷",
)
CONTEXTS = (
    *("{}", "在{}", "{}的", "{}附近", "位于{}，", "我住{}，", "{}小区", "关于{}", "去{}时"),
    *("{}那边", "路过{}，", "{}业主说", "从{}到", "{}一带", "靠近{}", "{}门口"),
)
ADVERT = (
    "好消息！鑫源速贷{}元当天到账，无抵押免担保，{}也能办，详情请加客服微信{}，名额有限先到先得"
)
STOCK_PHRASE = "我是{}的业主，恳请领导为我们做主。"


class Kind(NamedTuple):
    file: str
    texts: int
    shortest: int = 0
    longest: int = 100_000
    cost: int = 1
    """It gets so many times fewer trials."""


KINDS = {
    "small, short": Kind("titles/train.jsonl", 4000),
    "small, reviews": Kind("raw/reviews/ChnSentiCorp_htl_all.csv", 4000, shortest=60),
    "small, long": Kind("sogou/train.jsonl", 4000, shortest=200, longest=600),
    "large, short": Kind("titles/train.jsonl", 43_000, cost=2),
    "large, long": Kind("sogou/train.jsonl", 12_000, cost=5),
}


def texts_of(corpora: Path, kind: Kind) -> list[str]:
    file = corpora / kind.file
    if file.suffix == ".csv":
        with file.open(encoding="utf-8-sig", newline="") as lines:
            texts = [row["review"] for row in csv.DictReader(lines)]
    else:
        texts = [row["text"] for row in read_rows(file)]
    return [text[: kind.longest] for text in texts if len(text) >= kind.shortest]


class Year:
    """Some texts on random days. The period is a month in the second half of the year."""

    def __init__(self, pool: list[str], size: int, seed: int, last: int | None = None) -> None:
        self.rng = rng = random.Random(seed)
        self.texts = rng.sample(pool, size)
        self.days = [rng.randrange(DAYS) for _ in self.texts]
        self.last = last or rng.randrange(DAYS // 2, DAYS)
        self.rows = [row for row, day in enumerate(self.days) if 0 <= self.last - day < PERIOD_DAYS]
        self.name = rng.choice(NAME_STARTS) + rng.choice(NAME_MIDDLES) + rng.choice(NAME_ENDS)

    def add(self, text: str) -> None:
        self.texts.append(text)
        self.days.append(self.last - self.rng.randrange(PERIOD_DAYS))

    def named(self, text: str) -> str:
        """With the name in some context, at any place."""
        at = self.rng.randrange(len(text) + 1)
        return text[:at] + self.rng.choice(CONTEXTS).format(self.name) + text[at:]

    def plant(self) -> None:
        for row in self.rng.sample(self.rows, round(PLANTED_SHARE * len(self.rows))):
            self.texts[row] = self.named(self.texts[row])

    def edited(self, text: str) -> str:
        """With one character in thirty changed, and a few added."""
        rng = self.rng
        characters = (rng.choice(text) if rng.random() < 1 / 30 else own for own in text)
        return rng.choice(["", "再次反映：", "急！"]) + "".join(characters)

    def words(self) -> list[str]:
        dates = [FIRST_DAY + timedelta(day) for day in self.days]
        table = pa.table({"text": self.texts, "date": dates})
        found = textknn.trends(table, until=FIRST_DAY + timedelta(self.last), days=PERIOD_DAYS)
        return found.words["word"].to_pylist()


def shuffled(year: Year) -> bool:
    """With random dates, fewer than three words are reported."""
    return len(year.words()) < 3


def planted(year: Year) -> bool:
    """A name in 1.5% of the month's texts is in the top five, whole."""
    year.plant()
    return year.name in year.words()[:TOP]


def outbreak(year: Year) -> bool:
    """A name in eight texts that are half copied, and in eight edited copies, is first."""
    originals = [year.named(text) for text in year.rng.sample(year.texts, 8)]
    for text in originals:
        year.add(year.named(year.rng.choice(year.texts)) + text[len(text) // 2 :])
    for text in year.rng.choices(originals, k=8):
        year.add(year.edited(text))
    return year.words()[:1] == [year.name]


def stock_phrase(year: Year) -> bool:
    """A name in a sentence that starts 15 different texts is in the top five, whole."""
    for row in year.rng.sample(year.rows, 15):
        year.texts[row] = STOCK_PHRASE.format(year.name) + year.texts[row]
    return year.name in year.words()[:TOP]


def copies(year: Year) -> bool:
    """300 adverts from a template, and a text sent 30 times with edits, add no word."""
    rng, own = year.rng, set(year.words())
    for _ in range(300):
        person = rng.choice(["学生", "个体户", "上班族", "黑户"])
        year.add(
            year.edited(ADVERT.format(rng.randrange(99999), person, f"v{rng.getrandbits(24):x}"))
        )
    resubmitted = year.named("".join(rng.sample(year.texts, 2)))
    for _ in range(30):
        year.add(year.edited(resubmitted))
    return not any(word in ADVERT or word in resubmitted for word in set(year.words()) - own)


CHECKS: list[Callable[[Year], bool]] = [shuffled, planted, outbreak, stock_phrase, copies]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@corpora_argument
@click.option("--seeds", default=20, show_default=True, help="Trials of each check.")
@click.option("--first-seed", default=1000, show_default=True, help="Lower ones were tuned on.")
def quality(corpora: Path, seeds: int, first_seed: int) -> None:
    """Print how many trials pass each check."""
    for check in CHECKS:
        print(f"{check.__name__}: {check.__doc__}")
    print("| Texts |", " | ".join(check.__name__ for check in CHECKS), "|")
    for name, kind in KINDS.items():
        pool, trials = texts_of(corpora, kind), range(first_seed, first_seed + seeds // kind.cost)
        passed = [sum(check(Year(pool, kind.texts, seed)) for seed in trials) for check in CHECKS]
        print(
            f"| {name} |", " | ".join(f"{count}/{len(trials)}" for count in passed), "|", flush=True
        )


def write_year(corpora: Path, size: int, file: Path) -> Year:
    """The bulk split's texts over a year, with a name planted in the last month."""
    year = Year(texts_of(corpora, Kind("bulk/test.jsonl", size)), size, seed=size, last=DAYS - 1)
    year.plant()
    with file.open("w", encoding="utf-8") as lines:
        for number, (text, day) in enumerate(zip(year.texts, year.days, strict=True)):
            row = {"id": number, "text": text, "date": str(FIRST_DAY + timedelta(day))}
            print(json.dumps(row, ensure_ascii=False), file=lines)
    return year


@main.command()
@corpora_argument
@click.option("--records", "sizes", multiple=True, default=(4000, 1_000_000), type=int)
def speed(corpora: Path, sizes: tuple[int, ...]) -> None:
    """Time the command and the nightly task, each as a process of its own."""
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            source, out = Path(folder, "texts.jsonl"), Path(folder, "words.jsonl")
            year = write_year(corpora, size, source)
            cost = measure([[TEXTKNN, "trends", source, "--days", str(PERIOD_DAYS), "--out", out]])
            words = [row["word"] for row in read_rows(out)]
            print(
                f"{size:,} records, the command: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB. "
                f"It found {' '.join(words)}, and {year.name} was planted."
            )
            home = {"TEXTKNN_HOME": f"{folder}/home"}
            subprocess.run(
                [sys.executable, __file__, "nightly", source], env=os.environ | home, check=True
            )


@main.command(hidden=True)
@click.argument("source")
def nightly(source: str) -> None:
    """Ingest, and time the task. The private Postgres ends with this process."""
    from textknn.settings.corpus import save_corpus
    from textknn.stages import ingest

    save_corpus("timed", {"source": source, "settle_seconds": 0, "trend_days": PERIOD_DAYS})
    ingest.run("timed")
    cost = measure([[sys.executable, "-c", "from textknn.stages.trends import run; run('timed')"]])
    print(f"  the nightly task: {cost.seconds:.1f} s, {cost.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
