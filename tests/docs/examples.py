"""The files and the corpus that the manual's examples take for granted. All are model-written."""

import csv
import os
import shutil
import time

import openpyxl
from tests.fixtures.corpus import retrain_directly
from tests.fixtures.postgres import execute

import textknn
from textknn.demo import CORPUS

COLUMNS = ["id", "date", "label", "text"]
with CORPUS.open(encoding="utf-8-sig", newline="") as demo:
    TICKETS = list(csv.DictReader(demo))
ROAD_WORKS = (
    "路口的井盖丢了，请尽快补上。",
    "人行道的地砖松动，一下雨就溅水。",
    "整条街的路灯都不亮了。",
    "道路挖开半年了还没有回填。",
    "桥下的排水管堵了，路面积水很深。",
    "工地围挡占了整条人行道。",
)
HOTLINE_VERSIONS = {41: "2026-03-04", 42: "2026-03-05", 43: "2026-03-06"}


def write_files(folder):
    """Stock a folder with every file that an example names without making it."""
    unlabelled = [
        {"id": 301 + number, "date": "2026-03-06", "label": "", "text": f"再次反映：{row['text']}"}
        for number, row in enumerate(TICKETS[:30])
    ]
    roads = [{"date": "2026-03-02", "label": "城乡建设", "text": text} for text in ROAD_WORKS]
    hotline = [{**row, "id": number} for number, row in enumerate(TICKETS + roads, start=1)]
    training = [row for number, row in enumerate(TICKETS) if number % 5]

    _write_csv(folder / "tickets.csv", training)
    _write_csv(folder / "test.csv", TICKETS[::5])
    _write_csv(folder / "new.csv", unlabelled, ["id", "text"])
    _write_csv(folder / "data/tickets/tickets.csv", TICKETS)
    _write_csv(folder / "data/hotline/tickets.csv", hotline + unlabelled)
    workbook = openpyxl.Workbook()
    for cells in (COLUMNS, *([row[name] for name in COLUMNS] for row in training)):
        workbook.active.append(cells)
    workbook.save(folder / "tickets.xlsx")
    (folder / "notes.txt").write_text("小区的充电桩坏了\n共享单车堵住了路口\n", "utf-8")
    (folder / "words.txt").write_text("充电桩\n共享单车 5\n", "utf-8")
    shutil.copytree(CORPUS.parent, folder / "plugins/textknn/demo")
    textknn.train(training, model=folder / "model")

    # Ingest waits for a file that has only just been written.
    an_hour_ago = time.time() - 3600
    for file in folder.rglob("*"):
        os.utime(file, (an_hour_ago, an_hour_ago))


def _write_csv(file, rows, columns=COLUMNS):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", encoding="utf-8", newline="") as output:
        writer = csv.DictWriter(output, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def play_hotline_nights(folder, url):
    """Give the corpus `hotline` a champion on each of three nights, and its answers."""
    from textknn.settings.corpus import save_corpus
    from textknn.stages import classify, ingest

    save_corpus("hotline", {"source": str(folder / "data/hotline"), "engine": "local"})
    ingest.run("hotline")
    execute(url, f"ALTER TABLE textknn.runs ALTER id RESTART WITH {min(HOTLINE_VERSIONS)}")
    for day in HOTLINE_VERSIONS.values():
        retrain_directly("hotline", f"{day}T23:00+08:00")
    classify.run("hotline")
