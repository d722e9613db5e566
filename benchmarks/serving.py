"""`textknn serve` under load from wrk on the same cores, beside peer_server.py.

    python benchmarks/serving.py CORPORA/titles [--peer-python PYTHON] [--seconds 5]

Each of wrk's connections sends its next request as soon as it has an answer, and every request
takes the next texts of the test set.
"""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from harness import TEXTKNN, read_rows

import textknn
from textknn.installation.private import free_port, is_listening

CONNECTIONS = (1, 8, 16, 32)
BATCH_TEXTS = 1000
TOKEN = secrets.token_hex()
# wrk's script. It sends the lines of a file in turn, and ends by printing its figures as JSON.
SCRIPT = """
local requests, sent = {}, 0

function init(arguments)
  local headers = {["Content-Type"] = "application/json", Authorization = "Bearer " .. arguments[2]}
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/v1/predict", headers, body)
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"rate": %f, "median": %f, "p99": %f, "failed": %d}',
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000,
    latency:percentile(99) / 1000,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
"""


class Load(NamedTuple):
    rate: float
    """Requests a second."""
    median: float
    p99: float
    failed: int

    def __str__(self) -> str:
        return (
            f"{self.rate:,.0f} a second, median {self.median:.1f} ms, "
            f"99th percentile {self.p99:.1f} ms, {self.failed} failed"
        )


class Wrk:
    def __init__(self, scratch: Path, texts: list[str], seconds: int) -> None:
        self.scratch, self.seconds = scratch, seconds
        (scratch / "script.lua").write_text(SCRIPT)
        for size in (1, BATCH_TEXTS):
            bodies = (
                json.dumps({"texts": batch}, ensure_ascii=False) for batch in cut(texts, size)
            )
            (scratch / f"{size}.jsonl").write_text("\n".join(bodies), "utf-8")

    def start(self, port: int, size: int, connections: int, seconds: int = 0) -> subprocess.Popen:
        """Begin to send requests of `size` texts."""
        options = ["-t1", f"-c{connections}", f"-d{seconds or self.seconds}s", "--timeout=30s"]
        script = ["-s", self.scratch / "script.lua", f"http://127.0.0.1:{port}"]
        command = ["wrk", *options, *script, "--", self.scratch / f"{size}.jsonl", TOKEN]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def result(wrk: subprocess.Popen) -> Load:
    return Load(**json.loads(wrk.communicate()[0].splitlines()[-1]))


def cut(texts: list[str], size: int) -> list[list[str]]:
    """Only whole batches."""
    return [texts[start : start + size] for start in range(0, len(texts) - size + 1, size)]


@contextmanager
def running(command: list[str | Path], port: int, scratch: Path) -> Iterator[None]:
    variables = os.environ | {"TEXTKNN_HOME": str(scratch), "TEXTKNN_SERVE_TOKEN": TOKEN}
    with (scratch / "log").open("w") as log:
        server = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
    try:
        while not is_listening(port):
            if server.poll() is not None:
                sys.exit((scratch / "log").read_text())
            time.sleep(0.1)
        yield
    finally:
        server.terminate()
        server.wait()


def report(name: str, wrk: Wrk, port: int, connections: tuple[int, ...]) -> float:
    """Print a server's figures, and give its texts a second in batches."""
    print(name)
    result(wrk.start(port, 1, 1, seconds=1))  # To warm up.
    for count in connections:
        print(f"  single texts, {count} at once: {result(wrk.start(port, 1, count))}")
    rate = BATCH_TEXTS * result(wrk.start(port, BATCH_TEXTS, 1)).rate
    print(f"  batches of {BATCH_TEXTS:,}, one at a time: {rate:,.0f} texts a second")
    batches, singles = wrk.start(port, BATCH_TEXTS, 1), wrk.start(port, 1, 1)
    print(f"  single texts beside those batches: {result(singles)}")
    result(batches)
    return rate


def predict_rate(model: textknn.Classifier, batches: list[list[str]]) -> float:
    """Texts a second from `predict`: the median of five passes."""
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        for batch in batches:
            model.predict(batch)
        seconds.append(time.perf_counter() - start)
    return sum(map(len, batches)) / statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("--peer-python", help="a Python that has what peer_server.py needs")
    parser.add_argument("--seconds", type=int, default=5, help="how long each load lasts")
    options = parser.parse_args()
    train = options.split / "train.jsonl"
    texts = [row["text"] for row in read_rows(options.split / "test.jsonl")]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        wrk, port = Wrk(scratch, texts, options.seconds), free_port()
        model = textknn.train(train, model=scratch / "model")
        serve = [TEXTKNN, "serve", "--model", scratch / "model", "--port", str(port)]
        with running(serve, port, scratch):
            served = report("textknn serve", wrk, port, CONNECTIONS)
        for batches in cut(texts, BATCH_TEXTS), [texts]:
            rate = predict_rate(model, batches)
            print(
                f"  predict, {len(batches[0]):,} at a time: {rate:,.0f} texts a second, "
                f"of which the server's batches reach {served / rate:.0%}"
            )
        peers = {"rjieba-svm, def": [], "rjieba-svm, async def": ["--async"]}
        for name, flags in peers.items() if options.peer_python else ():
            script, port = Path(__file__).with_name("peer_server.py"), free_port()
            with running([options.peer_python, script, train, str(port), *flags], port, scratch):
                report(name, wrk, port, CONNECTIONS[:3:2])


if __name__ == "__main__":
    main()
