"""Write bc680cb/models/: a model of each method, and its answers. README.md says how to run it."""

import csv
import dataclasses
import json
import tempfile
from pathlib import Path

import textknn
from textknn.demo import CORPUS

OUT = Path(__file__).with_name("bc680cb") / "models"
METHODS = ("learned", "knn", "ig", "relatedness", "centroids")
CLASSES = ("物业小区", "交通出行", "消费维权", "教育入学")
TEXTS_IN_A_CLASS = 13
PHONE = "13800138000"
TEXTS_WITH_PHONE = 12
DICTIONARY = "充电桩\n共享单车 50\n延时服务\n预制菜 20 n\n"
DROPPED_LINES = "^【分类】"

PROBES = {
    "charging": "小区的充电桩坏了半个月，物业一直不修",
    "bus": "公交车半小时不来，站牌也没有人管",
    "refund": "商家卖的是预制菜，要求退款被拒绝",
    "school": "学校的延时服务收费太高，家长有意见",
    "two classes": "学校门口的共享单车堵住了小区大门",
    "one word": "物业",
    "no class": "今晚的月亮又大又圆",
    "traditional": "小區的充電樁壞了，物業說電梯也要維修",
    "full width": "地铁２号线的ＡＰＰ扫不了码，公交卡也不能用！",
    "latin": "The parking app charged me twice",
    "mixed": "在App上买的iPhone是翻新机，商家不给退货",
    "emoji": "公交司机😡甩站不停，乘客等了𠮷祥路下一班",
    "paragraphs": "孩子今年上小学。\n学校要求家长交材料。\n\n老师一直没有答复。",
    "markup": "<p>物业&nbsp;不清理<b>楼道</b>垃圾</p>",
    "dropped line": "【分类】学校 老师 学生 家长\n小区电梯坏了",
    # The middle is of another class than the ends, which are all that `learned` reads.
    "long": "小区的电梯坏了，物业不修。" * 130 + "学校老师收费。" * 400 + "业主很着急。" * 60,
    "empty": "",
    "spaces": " \u3000\t",
    "punctuation": "！！！？？……",
    "junk": "锟斤拷烫烫烫\ufffd\x07zxqj",
    "phone": f"请尽快回电{PHONE}",
}


def training_rows():
    """A part of the demo corpus. A dozen texts of one class end in the same phone number."""
    with CORPUS.open(encoding="utf-8-sig", newline="") as file:
        demo = [{key: row[key] for key in ("id", "text", "label")} for row in csv.DictReader(file)]
    rows = []
    for label in CLASSES:
        rows += [row for row in demo if row["label"] == label][:TEXTS_IN_A_CLASS]
    for row in rows[:TEXTS_WITH_PHONE]:
        row["text"] += f"联系电话{PHONE}。"
    return rows


def write_model(name, rows, **settings):
    """Save a model, and what it says about each probe once it is loaded again."""
    textknn.train(rows, model=OUT / name, **settings)
    model = textknn.load(OUT / name)
    lines = []
    for probe, text in PROBES.items():
        answer = dataclasses.asdict(model.predict(text, explain=True))
        lines.append(json.dumps({"probe": probe, **answer}, ensure_ascii=False) + "\n")
    (OUT / f"{name}.answers.jsonl").write_text("".join(lines), "utf-8")


def main():
    OUT.mkdir(parents=True)
    probes = json.dumps(PROBES, ensure_ascii=False, indent=1)
    (OUT / "probes.json").write_text(probes + "\n", "utf-8")
    rows = training_rows()
    for method in METHODS:
        write_model(method, rows, method=method)
    with tempfile.TemporaryDirectory() as folder:
        dictionary = Path(folder, "words.txt")
        dictionary.write_text(DICTIONARY, "utf-8")
        headed = [{**row, "text": f"【分类】{row['label']}\n{row['text']}"} for row in rows]
        settings = {"dictionary": dictionary, "drop_lines": [DROPPED_LINES], "min_df": 2}
        write_model("dictionary", headed, **settings)


if __name__ == "__main__":
    main()
