"""Time each feature through each interface that offers it, on a small and a large input.

    python benchmarks/interfaces.py CORPORA [--sizes 2000 100000] [--only answering corpus]

A size is a number of unlabelled texts. A fifth as many headlines have labels. A command's time is
that of its whole process. The other interfaces are timed in this one, once their code is loaded.
pages.py times the pages, and encoder.py an encoder.
"""

import argparse
import atexit
import logging
import os
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

import httpx
import psycopg2
import pyarrow as pa
import pyarrow.parquet as pq
import serving
from harness import TEXTKNN, measure
from interface_inputs import Inputs, make_inputs

import textknn
from textknn.engine import spark_session
from textknn.installation.postgres import private_postgres
from textknn.installation.private import free_port
from textknn.settings.corpus import save_corpus
from textknn.settings.stages import RUN_STAGES
from textknn.sklearn import TextClassifier
from textknn.stages import classify, ingest, queue, start, trends
from textknn.store import lake

WARM_UP_SIZE = 1000
LIST_TEXTS = serving.BATCH_TEXTS
# Single texts and explanations are timed on one text in so many.
SINGLES_STEP, EXPLAINED_STEP = 100, 10
# A phrase that no dictionary has, so that it must be counted.
WORD = "今日开盘"
TABLE = """
DROP TABLE IF EXISTS public.tickets;
CREATE TABLE public.tickets AS SELECT * FROM unnest(%(id)s, %(text)s) AS given (id, text)
"""


class Timer:
    """The seconds of each feature through each interface, for one size after another."""

    def __init__(self, runs_commands: bool = True) -> None:
        self.seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._runs_commands = runs_commands

    def call(self, feature: str, interface: str, work: Callable[[], Any]) -> Any:
        began = time.perf_counter()
        result = work()
        self.seconds[feature, interface].append(time.perf_counter() - began)
        return result

    def command(self, feature: str, *arguments: str | Path) -> None:
        if self._runs_commands:
            self.seconds[feature, "command"].append(measure([[TEXTKNN, *arguments]]).seconds)

    def table(self, sizes: list[int]) -> str:
        lines = [["Feature", "Interface", *(f"{size:,}, s" for size in sizes)]]
        lines.append(["---"] * len(lines[0]))
        lines += [[*row, *(f"{each:.2f}" for each in times)] for row, times in self.seconds.items()]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def learning(timer: Timer, inputs: Inputs) -> None:
    """The kinds of training, and the commands that score or search a source."""
    labelled, unlabelled = inputs.file("labelled"), inputs.file("unlabelled")
    model = inputs.folder / "trained"

    def train(feature: str, name: str, *flags: str, **settings: Any) -> textknn.Classifier:
        timer.command(feature, "train", inputs.file(name), "--model", model, *flags)
        return timer.call(feature, "Python", lambda: textknn.train(inputs.file(name), **settings))

    train("Train on few labels", "few")
    train("Train on sets", "sets")
    levels = ["--label-column", "parent", "--label-column", "label"]
    train("Train on levels", "levels", *levels, label_column=["parent", "label"])
    trained = train("Train", "labelled")
    texts, labels = inputs.labelled["text"].to_pylist(), inputs.labelled["label"].to_pylist()
    timer.call("Train", "scikit-learn", lambda: TextClassifier().fit(texts, labels))
    timer.command("Evaluate", "evaluate", labelled, "--model", model, "--target-precision", "0.95")
    timer.call("Evaluate", "Python", lambda: trained.evaluate(labelled, target_precision=0.95))
    timer.command("Compare", "compare", labelled)
    timer.call("Compare", "Python", lambda: textknn.compare(labelled))
    timer.command("Discover, and say why", "discover", unlabelled, "--why", WORD)
    timer.call("Discover, and say why", "Python", lambda: textknn.discover(unlabelled, why=WORD))
    timer.command("Rising words", "trends", unlabelled)
    timer.call("Rising words", "Python", lambda: textknn.trends(unlabelled))


def answering(timer: Timer, inputs: Inputs) -> None:
    """The same answers from a file, from lists, over HTTP and from a Postgres table."""
    texts, source = inputs.unlabelled["text"].to_pylist(), inputs.file("unlabelled")
    labelled = inputs.labelled.to_pydict()
    estimator = TextClassifier().fit(labelled["text"], labelled["label"])
    model, folder = estimator.classifier_, inputs.folder / "model"
    model.save(folder)

    def to_file(feature: str, source: str | Path, out: str, *flags: str) -> None:
        where = ["--model", folder, "--out", inputs.folder / out]
        timer.command(feature, "classify", source, *where, *flags)

    to_file("Classify to xlsx", source, "out.xlsx")
    server = private_postgres()
    with closing(psycopg2.connect(server.url())) as connection, connection:
        connection.cursor().execute(TABLE, inputs.unlabelled.to_pydict())
    to_file("Classify a Postgres table", server.url(), "out.csv", "--table", "public.tickets")
    to_file("Classify", source, "out.csv")
    timer.call("Classify", "Python", lambda: model.predict(texts))
    timer.call("Classify", "scikit-learn", lambda: estimator.predict(texts))
    timer.call("Chances of all classes", "scikit-learn", lambda: estimator.predict_proba(texts))

    port, token = free_port(), {"Authorization": f"Bearer {serving.TOKEN}"}
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=token, trust_env=False)

    def post(texts: list[str], **settings: Any) -> None:
        client.post("/v1/predict", json={"texts": texts, **settings}).raise_for_status()

    def in_lists(feature: str, texts: list[str], size: int, **settings: Any) -> None:
        lists = [texts[start : start + size] for start in range(0, len(texts), size)]
        timer.call(feature, "Python", lambda: [model.predict(each, **settings) for each in lists])
        timer.call(feature, "HTTP", lambda: [post(each, **settings) for each in lists])

    serve = [TEXTKNN, "serve", "--model", folder, "--port", str(port)]
    with serving.running(serve, port, inputs.folder), client:
        in_lists(f"Classify in lists of {LIST_TEXTS:,}", texts, LIST_TEXTS)
        in_lists("Classify a hundredth, one by one", texts[::SINGLES_STEP], 1)
        in_lists("Explain a tenth", texts[::EXPLAINED_STEP], LIST_TEXTS, explain=True)


def frames(timer: Timer, inputs: Inputs) -> None:
    """Spark DataFrames, on a session that has started."""
    spark = spark_session.session().result()
    labelled = spark.read.parquet(str(inputs.file("labelled")))
    model = timer.call("Train", "DataFrame", lambda: textknn.train(labelled))
    unlabelled, out = spark.read.parquet(str(inputs.file("unlabelled"))), inputs.folder / "frame"
    timer.call("Classify", "DataFrame", lambda: model.classify(unlabelled).write.parquet(str(out)))


def corpus(timer: Timer, inputs: Inputs) -> None:
    """A stored corpus: its stages, and each command that reads or changes it."""
    name, source, size = f"c{inputs.folder.name}", inputs.folder / "source", len(inputs.unlabelled)
    source.mkdir()

    def command(feature: str, *arguments: str | Path) -> None:
        timer.command(feature, *arguments, "--corpus", name)

    def retrain() -> None:
        run_id = start.run(name, "first")
        for stage in RUN_STAGES:
            import_module(f"textknn.stages.{stage}").run(run_id)

    for file in "labelled", "unlabelled":
        shutil.copy(inputs.file(file), source)
    save_corpus(name, {"source": source, "engine": "local", "settle_seconds": 0})
    timer.call("Ingest", "stage", lambda: ingest.run(name))
    timer.call("Retrain", "stage", retrain)
    timer.call("Classify", "stage", lambda: classify.run(name))
    timer.call("Rising words", "stage", lambda: trends.run(name))
    timer.call("Review queue", "stage", lambda: queue.run(name))
    command("Review queue", "review", "export", "--out", inputs.folder / "queue.xlsx")

    # Other texts under the same ids.
    texts = inputs.unlabelled["text"]
    reused = pa.table({"id": inputs.unlabelled["id"], "text": texts[::-1]})
    pq.write_table(reused, source / "reused.parquet")
    timer.call("Hold a file", "stage", lambda: ingest.run(name))
    command("Accept it", "files", "accept", "reused.parquet")
    command("Withdraw it", "files", "withdraw", "reused.parquet")

    first_class, second_class = inputs.labelled["label"].unique().to_pylist()[:2]
    late = pa.table({"id": reused["id"][: size // 2], "label": [first_class] * (size // 2)})
    pq.write_table(late, source / "late.parquet")
    timer.call("Late labels for half", "stage", lambda: ingest.run(name))
    command("Status, with live accuracy", "status")
    command("List classes", "classes")
    command("Merge classes", "classes", "merge", first_class, second_class, "--into", "合并")
    command("Undo that", "classes", "undo")
    command("Why a stored version lacks a word", "words", "why", WORD)
    command("Export", "export", "--model", inputs.folder / "exported")
    command("Erase by id", "erase", inputs.labelled["id"][0].as_py())
    command("Erase by text", "erase", "--text", texts[0].as_py()[:10], "--yes")
    command("Check", "check")
    # The sizes come in ascending order, so the lake's largest file is this corpus's.
    text_files = Path(lake.location("")).glob("*/texts/*/*.parquet")
    max(text_files, key=lambda file: file.stat().st_size).unlink()
    command("Repair a lost file", "check", "--repair")


GROUPS = {group.__name__: group for group in (learning, answering, frames, corpus)}


def main(home: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--sizes", nargs="+", type=int, default=[2000, 100_000])
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    # Such as that a file is held, which is meant.
    logging.disable(logging.WARNING)
    groups = [GROUPS[name] for name in options.only]
    warm_up = make_inputs(options.corpora, home / "warm-up", WARM_UP_SIZE)
    for group in groups:
        # A corpus's steps depend on its commands.
        if group is not corpus:
            group(Timer(runs_commands=False), warm_up)
    timer, sizes = Timer(), sorted(set(options.sizes))
    for size in sizes:
        inputs = make_inputs(options.corpora, home / str(size), size)
        for group in groups:
            group(timer, inputs)
    print(timer.table(sizes))


if __name__ == "__main__":
    os.environ["TEXTKNN_HOME"] = tempfile.mkdtemp(prefix="textknn-")
    # Registered first, so that it runs after the private Postgres has stopped.
    atexit.register(shutil.rmtree, os.environ["TEXTKNN_HOME"], ignore_errors=True)
    main(Path(os.environ["TEXTKNN_HOME"]))
