"""A small made-up corpus, and retraining it without Airflow."""

import json
import random
from importlib import import_module

from textknn.settings.stages import RUN_STAGES
from textknn.stages import ingest, start

SCRIPT = "<script>alert(1)</script>"
NEW_WORD = "常峙节"
TOPICS = {
    "体育": "比赛 球队 冠军 教练 进球 联赛 球迷 训练 决赛 裁判 主场 队长",
    "财经": "股票 银行 利率 基金 投资 市场 债券 汇率 贷款 利润 上市 资本",
    SCRIPT: "电影 导演 演员 票房 剧本 观众 上映 音乐 舞台 歌手 节目 角色",
}
COMMON = "今天 记者 表示 已经 认为 目前 消息 方面 随后 终于 继续 开始 听说 看见 感谢 邀请"
MISLABELLED = "wrong"


def text(topic, chance):
    words = chance.choices(TOPICS[topic].split(), k=12) + chance.choices(COMMON.split(), k=8)
    chance.shuffle(words)
    if chance.random() < 0.3:
        words.insert(chance.randrange(20), NEW_WORD)
    return "".join(words) + "。"


def write_source(folder):
    """150 labelled texts, one more under the wrong label, and 45 with no label over three days."""
    chance, topics = random.Random(1), list(TOPICS)
    rows = [
        {"id": f"t{number}", "text": text(topic, chance), "label": topic, "date": "2026-03-01"}
        for number, topic in enumerate(topics * 50)
    ]
    rows.append(rows[0] | {"id": MISLABELLED, "text": text("体育", chance), "label": "财经"})
    rows += [
        {"id": f"u{number}", "text": text(topic, chance), "date": f"2026-03-0{2 + number // 15}"}
        for number, topic in enumerate(topics * 15)
    ]
    for row in rows:
        if row["id"].startswith("u") or row["label"] == SCRIPT:
            row["text"] += SCRIPT
    folder.mkdir()
    (folder / "news.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def retrain(corpus, key, **overrides):
    ingest.run(corpus)
    run_id = start.run(corpus, key, overrides=overrides)
    for stage in RUN_STAGES:
        import_module(f"textknn.stages.{stage}").run(run_id)
    return run_id
