"""Write bc680cb/installation/: two corpora after three nights. README.md says how to run it."""

# ruff: noqa: I001 - these modules are the release's, so ruff cannot tell that they are ours.
import csv
import importlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import psycopg2
from click.testing import CliRunner

from textknn.cli import textknn
from textknn.demo import CORPUS
from textknn.postgres.server import PrivatePostgres
from textknn.stages import classify, ingest, prune, start
from textknn.web.run_report import write_run_report

OUT = Path(__file__).with_name("bc680cb") / "installation"
PLACEHOLDER = "@SOURCES@"
STAGES = "discover matrix select build held_out evaluate promote"
VIEWS = (
    "results champions metrics_over_time drift class_drift live_dictionary word_history "
    "conflicts live_records"
)
ANSWERS = (
    "SELECT id, label, confidence, model_version FROM textknn.results WHERE labelled_by = 'model'"
)
CLASSES = ("物业小区", "交通出行", "消费维权", "教育入学")
PHONE = "13800138000"
ERASED = {
    "留言编号": "E0001",
    "留言时间": "2026-03-02",
    "留言主题": "楼上漏水",
    "留言详情": "我是业主欧阳霁川，楼上漏水泡了我家天花板，物业说不归他们管。",
    "一级分类": "物业小区",
}
PRAISE = (
    "师傅上门很快，修得也好。 工作人员态度很好，很耐心。 问题当天就解决了，非常满意。 "
    "回复很及时，感谢热线。 路灯修好了，大家都很满意。 办事很快，态度也好。 "
    "感谢师傅冒雨来修水管。 处理得很及时，点个赞。 窗口服务很耐心，很满意。 "
    "垃圾清走了，感谢社区。 电梯很快就修好了。 解释得很清楚，非常感谢。"
)
COMPLAINTS = (
    "等了一个月还是没人管。 电话一直打不通，太失望了。 工作人员态度很差。 "
    "反映了三次都没有解决。 几个部门互相推诿，没人管。 答复很敷衍，不满意。 "
    "修了又坏，还是没有解决。 排队太久，窗口态度差。 一直没有人联系我。 "
    "说好上门却没有来，很失望。 拖了半年，太慢了。 问题还在，非常不满意。"
)


def night(day):
    return f"2026-03-{day:02}T23:00:00+08:00"


def command(*arguments):
    result = CliRunner().invoke(textknn, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output


def tickets():
    """The demo's tickets in four classes, under the column names of a hotline's export."""
    with CORPUS.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] in CLASSES]
    for row in [row for row in rows if row["label"] == CLASSES[0]][:12]:
        row["text"] += f"联系电话{PHONE}。"
    return [
        {
            "留言编号": row["id"],
            "留言时间": row["date"],
            "留言主题": f"反映{row['text'][:6]}",
            "留言详情": row["text"],
            "一级分类": row["label"],
        }
        for row in rows
    ]


def dated(rows, day):
    return [{**row, "留言时间": f"2026-03-{day:02}"} for row in rows]


def without(rows, column):
    return [{name: cell for name, cell in row.items() if name != column} for row in rows]


def arrive(file, rows, day, encoding="utf-8-sig"):
    """Write a CSV file as if it had come on a day."""
    with file.open("w", encoding=encoding, newline="") as output:
        writer = csv.DictWriter(output, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    backdate(file, day)


def backdate(file, day):
    seconds = int(datetime.fromisoformat(night(day)).timestamp()) - 3600
    os.utime(file, (seconds, seconds))


def retrain(corpus, day):
    """What the retraining DAG does on a night."""
    ingest.run(corpus, night(day))
    run = start.run(corpus, f"scheduled__{night(day)}", night(day))
    for stage in STAGES.split():
        importlib.import_module(f"textknn.stages.{stage}").run(run)
    write_run_report(run)
    prune.run(run)


def play_hotline(source):
    """Three nights of exports, with what people did in between. README.md lists it all."""
    rows = tickets()
    source.mkdir(parents=True)
    settings = ["--engine", "local", "--settle-seconds", "0", "--min-df", "2", "--explain"]
    command("corpus", "add", "hotline", str(source), *settings)

    empty = {**ERASED, "留言编号": "X0001", "留言主题": "", "留言详情": ""}
    arrive(source / "first.csv", dated([*rows[:90], ERASED, empty], 2), 2)
    arrive(source / "open.csv", without(dated(rows[140:148], 2), "一级分类"), 2)
    retrain("hotline", 2)
    classify.run("hotline")

    reworded = {**rows[0], "留言详情": rows[0]["留言详情"] + "商家至今没有退款。"}
    relabelled = {**rows[2], "一级分类": "消费维权"}
    disputed = {**rows[3], "留言编号": "C0001", "一级分类": "消费维权"}
    second = dated([*rows[90:115], reworded, relabelled, disputed], 3)
    arrive(source / "second.csv", second, 3, "gb18030")
    arrive(source / "no-ids.csv", without(dated(rows[115:125], 3), "留言编号"), 3)
    command("words", "accept", "充电桩")
    command("words", "reject", "快递柜")
    command("words", "add", "二次供水", "--frequency", "30")
    command("review", "correct", rows[140]["留言编号"], rows[140]["一级分类"])
    retrain("hotline", 3)

    no_text = {**empty, "留言编号": "X0002", "留言详情": "？？？", "一级分类": ""}
    arrive(source / "open.csv", without(dated([*rows[148:], no_text], 4), "一级分类"), 4)
    arrive(source / "third.csv", dated([*rows[125:140], {**empty, "留言编号": "X0003"}], 4), 4)
    retrain("hotline", 4)
    classify.run("hotline")
    command("review", "correct", rows[1]["留言编号"], "消费维权")
    command("review", "correct", rows[148]["留言编号"], rows[148]["一级分类"])
    command("erase", ERASED["留言编号"])


def play_feedback(source):
    """One night of a corpus with a file for each class."""
    source.mkdir(parents=True)
    for name, texts in (("pos.txt", PRAISE), ("neg.txt", COMPLAINTS)):
        (source / name).write_text("\n".join(texts.split()) + "\n", "utf-8")
        backdate(source / name, 4)
    settings = ["--engine", "local", "--settle-seconds", "0", "--method", "knn", "--no-discover"]
    command("corpus", "add", "feedback", str(source), *settings)
    retrain("feedback", 4)


def write_rows(url, query, file):
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("SET TIME ZONE 'UTC'")
        cursor.execute(f"SELECT to_json(v) FROM ({query}) v")
        lines = sorted(json.dumps(row, ensure_ascii=False) + "\n" for (row,) in cursor)
    file.parent.mkdir(exist_ok=True)
    file.write_text("".join(lines), "utf-8")


def dump(url):
    """The schema as plain SQL, without the comments and the commands that only psql knows."""
    options = ["--schema=textknn", "--no-owner", "--no-privileges", "--rows-per-insert=1000"]
    text = subprocess.check_output(["pg_dump", *options, url], text=True)
    text = re.sub(r"^(--|\\(un)?restrict ).*\n", "", text, flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def save(url, home, sources):
    """Copy all that a user would back up, with a placeholder for the sources' folder."""
    shutil.copytree(home / "lake", OUT / "lake")
    shutil.copytree(sources, OUT / "sources")
    (OUT / "corpora").mkdir()
    texts = {f"corpora/{file.name}": file.read_text("utf-8") for file in home.glob("corpora/*")}
    for name, text in (texts | {"database.sql": dump(url)}).items():
        (OUT / name).write_text(text.replace(str(sources), PLACEHOLDER), "utf-8")
    files = sorted(sources.glob("*/*"))
    times = {str(file.relative_to(sources)): file.stat().st_mtime for file in files}
    (OUT / "mtimes.json").write_text(json.dumps(times, indent=1) + "\n")
    for view in VIEWS.split():
        write_rows(url, f"SELECT * FROM textknn.{view}", OUT / "views" / f"{view}.jsonl")


def main():
    OUT.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder:
        home, sources = Path(folder, "home"), Path(folder, "sources")
        server = PrivatePostgres(Path(folder, "postgres"))
        server.hold()
        try:
            url = server.url()
            os.environ.update(TEXTKNN_HOME=str(home), TEXTKNN_POSTGRES=url, LOGNAME="editor")
            play_hotline(sources / "hotline")
            play_feedback(sources / "feedback")
            save(url, home, sources)
            # What this release goes on to answer from the saved state.
            classify.run("hotline", relabel=True)
            write_rows(url, ANSWERS, OUT / "relabelled" / "by_champion.jsonl")
            command("rollback", "--corpus", "hotline")
            classify.run("hotline", relabel=True)
            write_rows(url, ANSWERS, OUT / "relabelled" / "after_rollback.jsonl")
        finally:
            server.release()


if __name__ == "__main__":
    main()
