"""Time each page under `textknn up`, with a million stored predictions and 100 classes.

    python benchmarks/pages.py FOLDER [--predictions N] [--classes N]

The first run makes up a corpus of headlines, then ingests, trains and classifies it with FOLDER
as TEXTKNN_HOME. Later runs reuse it. Times are whole HTTP requests, login check included.
"""

import argparse
import csv
import html
import json
import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from importlib import import_module
from pathlib import Path

import httpx
import jieba

from textknn.installation.private import free_port
from textknn.settings.corpus import save_corpus
from textknn.settings.stages import RUN_STAGES
from textknn.stages import classify, ingest, start

CORPUS = "headlines"
LABELLED_PER_CLASS = 200
DAYS = 60
REPEATS = 9


def headlines(classes: int) -> Iterator[tuple[str, str]]:
    """Texts and labels. Each class draws on words that overlap with those of the next."""
    chance = random.Random(0)
    with jieba.get_dict_file() as file:
        lines = file.read().decode().splitlines()
    words = [word for word, uses, _ in map(str.split, lines) if len(word) > 1 and int(uses) > 200]
    chance.shuffle(words)
    while True:
        topic = chance.randrange(classes)
        own = words[topic * 20 : topic * 20 + 36]
        text = chance.choices(own, k=chance.randint(2, 6)) + chance.choices(words, k=8)
        chance.shuffle(text)
        yield "".join(text), f"{own[0]}与{own[1]}"


def prepare(folder: Path, predictions: int, classes: int) -> None:
    source, labelled = folder / "headlines.csv", classes * LABELLED_PER_CLASS
    with source.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label", "date"])
        for number, (text, label) in zip(
            range(labelled + predictions), headlines(classes), strict=False
        ):
            day = date(2026, 1, 1) + timedelta(number % DAYS)
            writer.writerow([number, text, label if number < labelled else "", day])
    manual = {"schedule": "none", "ingest_schedule": "none", "settle_seconds": 0}
    save_corpus(CORPUS, {"source": source, "engine": "local", **manual})
    ingest.run(CORPUS)
    run_id = start.run(CORPUS, "benchmark")
    for stage in RUN_STAGES:
        import_module(f"textknn.stages.{stage}").run(run_id)
    print(classify.run(CORPUS), file=sys.stderr)


@contextmanager
def logged_in(folder: Path) -> Iterator[httpx.Client]:
    textknn, port = Path(sys.executable).with_name("textknn"), free_port()
    url = f"http://127.0.0.1:{port}"
    try:
        subprocess.run([textknn, "up", "--port", str(port)], check=True, stdout=subprocess.DEVNULL)
        password = json.loads((folder / "airflow/passwords.json").read_text())["admin"]
        with httpx.Client(
            base_url=f"{url}/textknn/{CORPUS}/", timeout=300, trust_env=False
        ) as client:
            login = client.post(
                f"{url}/auth/token", json={"username": "admin", "password": password}
            )
            client.cookies["_token"] = login.json()["access_token"]
            yield client
    finally:
        subprocess.run([textknn, "down"], check=True, stdout=subprocess.DEVNULL)


def measure(client: httpx.Client, name: str, url: str, **form: str) -> str:
    seconds = []
    for _ in range(1 + REPEATS):
        began = time.perf_counter()
        answer = client.post(url, data=form, follow_redirects=True) if form else client.get(url)
        seconds.append(time.perf_counter() - began)
        answer.raise_for_status()
    cold, *warm = seconds
    print(f"| {name} | {cold:.2f} | {statistics.median(warm):.2f} | {max(warm):.2f} |")
    return answer.text


def first(pattern: str, page: str) -> str:
    return html.unescape(re.findall(pattern, page)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--predictions", type=int, default=1_000_000)
    parser.add_argument("--classes", type=int, default=100)
    options = parser.parse_args()
    folder = options.folder.resolve()
    os.environ["TEXTKNN_HOME"] = str(folder)
    if not (folder / "prepared").exists():
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, options.predictions, options.classes)
        (folder / "prepared").touch()

    with logged_in(folder) as client:
        print("| Page | First, s | Median, s | Slowest, s |\n|---|---|---|---|")
        measure(client, "Overview", "")
        model = measure(client, "Model", "model")
        measure(client, "A cell's documents", first(r'href="[^"]*/(documents[^"]*)"', model))
        measure(client, "New words", "words")
        review = measure(client, "Review", "review")
        measure(client, "Review, page 100", "review?page=100")
        measure(client, "Review, suspect labels", "review?show=suspect")
        measure(client, "A whole text", first(r'href="[^"]*/(text\?[^"]*)"', review))
        token, text_hash, label = (
            first(f'name="{name}" value="([^"]*)"', review)
            for name in ("token", "text_hash", "label")
        )
        text, _ = next(headlines(options.classes))
        measure(client, "Try it", "try", token=token, text=text + "。")
        measure(
            client, "Correcting a label", "review", token=token, text_hash=text_hash, label=label
        )


if __name__ == "__main__":
    main()
