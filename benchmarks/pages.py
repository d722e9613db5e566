"""Time each page and search under `textknn up`, with a million records and 100 classes.

    python benchmarks/pages.py FOLDER [--predictions N] [--classes N] [--words N] [--late N]

The first run makes up a corpus of headlines, then ingests, trains and classifies it with FOLDER
as TEXTKNN_HOME. Later runs reuse it. Times are whole HTTP requests, login check included. It
exits with 1 if any took a second or more.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from importlib import import_module
from pathlib import Path
from typing import Any

import httpx
import jieba
from selectolax.lexbor import LexborHTMLParser

from textknn.installation.private import free_port
from textknn.settings.corpus import save_corpus
from textknn.settings.stages import RUN_STAGES
from textknn.stages import classify, ingest, queue, start, trends
from textknn.store import corpora, corrections, review
from textknn.store.advice import advice
from textknn.store.corrections import Edit
from textknn.store.database import connect

CORPUS = "headlines"
LABELLED_PER_CLASS = 200
FIRST_DAY, DAYS = date(2026, 1, 1), 60
CORRECTIONS = 2000
REPEATS = 5
MOST_SECONDS = 1
LOGIN_SECONDS = 5
# Nine texts in ten start with this.
OPENING = "市民反映"


def headlines(classes: int, filler: int) -> Iterator[tuple[str, str]]:
    """Texts and labels. Each class draws on words that overlap with those of the next."""
    chance = random.Random(0)
    with jieba.get_dict_file() as file:
        lines = file.read().decode().splitlines()
    words = [word for word, uses, _ in map(str.split, lines) if len(word) > 1 and int(uses) > 200]
    chance.shuffle(words)
    while True:
        topic = chance.randrange(classes)
        own = words[topic * 20 : topic * 20 + 36]
        text = chance.choices(own, k=chance.randint(2, 6)) + chance.choices(words, k=filler)
        chance.shuffle(text)
        yield OPENING * (chance.random() < 0.9) + "".join(text), f"{own[0]}与{own[1]}"


def write_source(folder: Path, predictions: int, classes: int, filler: int, late: int = 0) -> Path:
    """The corpus's file, in which `late` of the records to classify have got their labels."""
    source, labelled = folder / "headlines.csv", classes * LABELLED_PER_CLASS
    with source.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label", "date"])
        for number, (text, label) in zip(
            range(labelled + predictions), headlines(classes, filler), strict=False
        ):
            day = FIRST_DAY + timedelta(number % DAYS)
            writer.writerow([number, text, label if number < labelled + late else "", day])
    return source


def prepare(folder: Path, predictions: int, classes: int, filler: int) -> None:
    source = write_source(folder, predictions, classes, filler)
    labelled = classes * LABELLED_PER_CLASS
    manual = {"schedule": "none", "ingest_schedule": "none", "settle_seconds": 0}
    save_corpus(CORPUS, {"source": source, "engine": "local", **manual})
    ingest.run(CORPUS)
    run_id = start.run(CORPUS, "benchmark")
    for stage in RUN_STAGES:
        import_module(f"textknn.stages.{stage}").run(run_id)
    print(classify.run(CORPUS), file=sys.stderr)
    correct([str(number) for number in range(labelled, labelled + CORRECTIONS)])
    queue.run(CORPUS)
    trends.run(CORPUS)


def correct(ids: list[str]) -> None:
    """Confirm the model's answers for some records, as a week of reviewing would."""
    with connect() as db:
        corpus = corpora.find(db, CORPUS)
        hashes = set(review.hashes_of(db, corpus, ids).values())
        best = advice(db, corpus, list(hashes))
        edits = [Edit(text_hash, best[text_hash].classes[0].label) for text_hash in hashes]
        corrections.save(db, corpus, edits, "reviewer")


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
            # The pages' code is imported from when a browser opens Airflow, while its user logs in.
            client.get(url, headers={"Accept": "text/html"})
            time.sleep(LOGIN_SECONDS)
            login = client.post(
                f"{url}/auth/token", json={"username": "admin", "password": password}
            )
            client.cookies["_token"] = login.json()["access_token"]
            yield client
    finally:
        subprocess.run([textknn, "down"], check=True, stdout=subprocess.DEVNULL)


class Timer:
    """Sends requests, and prints a row of the table for each."""

    def __init__(self, client: httpx.Client) -> None:
        self.client = client
        self.too_slow: list[str] = []

    def page(self, name: str, path: str, **query: object) -> LexborHTMLParser:
        url = self.client.base_url.join(path).copy_merge_params(query)
        timed = [self.request("GET", url) for _ in range(1 + REPEATS)]
        self.row(name, [seconds for seconds, _ in timed])
        return timed[-1][1]

    def request(
        self, method: str, url: httpx.URL | str, **options: Any
    ) -> tuple[float, LexborHTMLParser]:
        began = time.perf_counter()
        answer = self.client.request(method, url, **options)
        seconds = time.perf_counter() - began
        return seconds, LexborHTMLParser(answer.raise_for_status().text)

    def row(self, name: str, seconds: list[float]) -> None:
        first, *later = seconds
        times = (first, statistics.median(later), max(later))
        print(f"| {name} | {' | '.join(f'{each:.2f}' for each in times)} |", flush=True)
        if max(seconds) >= MOST_SECONDS:
            self.too_slow.append(name)


def values(page: LexborHTMLParser, selector: str, attribute: str = "value") -> list[str]:
    return [node.attributes[attribute] for node in page.css(selector)]


def time_pages(timer: Timer, text: str) -> None:
    timer.page("Overview", "")
    model = timer.page("Model", "model")
    timer.page("Model, with a target precision", "model", target=90)
    timer.page("A cell's documents", values(model, ".matrix a", "href")[0])
    timer.page("The report", values(model, "a[href*='/report']", "href")[0])
    timer.page("Live accuracy", "accuracy")
    timer.page("Live accuracy, 365 days", "accuracy", days=365)
    timer.page("Classes", "classes")
    timer.page("Files", "files")
    timer.page("New words", "words")
    timer.page("New words, a word that is not there", "words", search="某个生词")
    timer.page("Rising words", "rising")
    queue_page = timer.page("Review", "review")
    for show in ("unsure", "unanswered", "suspect", "conflicts", "corrected"):
        timer.page(f"Review, `{show}`", "review", show=show)
    timer.page("Review, `unsure`, page 100", "review", show="unsure", page=100)
    timer.page("A record", values(queue_page, ".record-id", "href")[0])
    form = {"token": values(queue_page, "[name=token]")[0], "text": text}
    timer.row("Try it", [timer.request("POST", "try", data=form)[0] for _ in range(1 + REPEATS)])


def time_searches(timer: Timer, text: str, label: str) -> None:
    """`text` and `label` are those of the oldest record, which a search comes to last."""
    rare, middling = text[-6:], label.partition("与")[0]
    searches: dict[str, dict[str, object]] = {
        "a word in one text": {"q": rare},
        "a word in some thousand texts": {"q": middling},
        "a word in nine texts of ten": {"q": OPENING},
        "that word, page 2,000": {"q": OPENING, "page": 2000},
        "a word in no text": {"q": "查无此词"},
        "an id": {"q": "777"},
        "no condition": {},
        "a class": {"label": label},
        "a class that no record has": {"label": "无此类"},
        "a day": {"since": FIRST_DAY, "until": FIRST_DAY},
        "labelled by a person": {"by": "person:reviewer"},
        "labelled by the model": {"by": "model"},
        "labelled by the model, up to a day": {"by": "model", "until": FIRST_DAY + timedelta(50)},
        "labelled by nobody": {"by": "nobody"},
        "the common word, a class and a day": {"q": OPENING, "label": label, "until": FIRST_DAY},
    }
    for name, query in searches.items():
        timer.page(f"Records, {name}", "records", **query)


def time_labelling(timer: Timer, rows: int) -> None:
    """Confirm rows, open Review with the model that this has changed, and undo."""
    saving, reloading, undoing = [], [], []
    _, page = timer.request("GET", "review")
    form = {"token": values(page, "[name=token]")[0], "edit": values(page, "[name=edit]")[:rows]}
    as_script = {"headers": {"X-Textknn-Script": "1"}}
    for _ in range(1 + REPEATS):
        seconds, states = timer.request("POST", "labels", data=form, **as_script)
        saving.append(seconds)
        reloading.append(timer.request("GET", "review")[0])
        undo = {"token": form["token"], "revision": values(states, "[name=revision]")}
        undoing.append(timer.request("POST", "undo", data=undo, **as_script)[0])
    timer.row(f"Saving {rows}", saving)
    timer.row(f"Review after saving {rows}", reloading)
    timer.row(f"Undoing {rows}", undoing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--predictions", type=int, default=1_000_000)
    parser.add_argument("--classes", type=int, default=100)
    parser.add_argument("--words", type=int, default=8, help="in a text, beside its class's own")
    parser.add_argument("--late", type=int, help="first label so many answered records, for good")
    options = parser.parse_args()
    folder = options.folder.resolve()
    os.environ["TEXTKNN_HOME"] = str(folder)
    if not (folder / "prepared").exists():
        folder.mkdir(parents=True, exist_ok=True)
        prepare(folder, options.predictions, options.classes, options.words)
        (folder / "prepared").touch()
    if options.late:
        write_source(folder, options.predictions, options.classes, options.words, options.late)
        ingest.run(CORPUS)
        queue.run(CORPUS)
    with (folder / "headlines.csv").open(encoding="utf-8") as file:
        oldest = next(csv.DictReader(file))

    with logged_in(folder) as client:
        print("| Page | First, s | Median, s | Slowest, s |\n|---|---|---|---|")
        timer = Timer(client)
        time_pages(timer, oldest["text"] + "。")
        time_searches(timer, oldest["text"], oldest["label"])
        for rows in (1, 20):
            time_labelling(timer, rows)
    if timer.too_slow:
        sys.exit(f"A second or more: {'; '.join(timer.too_slow)}")


if __name__ == "__main__":
    main()
