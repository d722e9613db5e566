"""Small corpora with planted words, and discovery over them."""

import random

import pyarrow as pa

from textknn.engine import open_engine
from textknn.pipeline.discovery import discover_words
from textknn.settings.discovery import DiscoverySettings
from textknn.text.codes import text_of
from textknn.text.hashing import text_hashes
from textknn.text.jieba_data import jieba_entries

FILLERS = [
    "今天",
    "昨天",
    "我们",
    "他们",
    "觉得",
    "喜欢",
    "讨论",
    "发现",
    "介绍",
    "使用",
    "已经",
    "正在",
    "非常",
    "可能",
    "应该",
    "问题",
    "情况",
    "结果",
    "时间",
    "地方",
    "朋友",
    "老师",
    "学生",
    "公司",
    "城市",
    "电影",
    "音乐",
    "天气",
    "工作",
    "生活",
    "历史",
    "文化",
    "市场",
    "价格",
    "质量",
    "服务",
]


def sentences(word, count, seed=0):
    """A word among common words, in `count` different sentences."""
    chance = random.Random(f"{word}{seed}")
    return [
        "".join([*chance.choices(FILLERS, k=5), word, *chance.choices(FILLERS, k=5), "。"])
        for _ in range(count)
    ]


def jieba_words():
    codes, offsets, frequencies = jieba_entries()
    text, bounds = text_of(codes), offsets.tolist()
    return {
        text[start:stop]: frequency
        for start, stop, frequency in zip(bounds, bounds[1:], frequencies.tolist(), strict=False)
    }


def large_corpus(planted):
    """Enough known words, in Zipf's proportions, for the learned ranking to fit."""
    chance = random.Random(0)
    known = jieba_words()
    common = sorted(known, key=known.get, reverse=True)[:2500]
    tokens = chance.choices(common, [known[word] for word in common], k=120_000)
    tokens += planted * 40 + ["，", "。"] * 6000
    chance.shuffle(tokens)
    return ["".join(tokens[start : start + 100]) for start in range(0, len(tokens), 100)]


def loaded(engine, texts):
    column = pa.array(texts, pa.string())
    table = pa.table({"text_hash": text_hashes(column), "text": column})
    return engine.load([table], table.schema)


def discovered(texts, base=None, ask=(), engine="local", partitions=None, **settings):
    with open_engine(engine, partitions) as running:
        return discover_words(loaded(running, texts), DiscoverySettings(**settings), base, ask)


def row_of(discovery, word):
    rows = discovery.words.to_pylist() + discovery.dropped.to_pylist()
    return next(row for row in rows if row["word"] == word)


def cut_texts(batch, segmenter):
    """For Spark's workers, which import it by name."""
    return pa.table({"cut": ["/".join(segmenter.cut(text)) for text in batch["text"].to_pylist()]})
