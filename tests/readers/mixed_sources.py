"""Random sources with every format and many faults, and all that a read of one gives."""

import gzip
import io
import logging

import pyarrow as pa
import pyarrow.parquet as pq
from tests.readers.samples import ROWS, delimited, json_lines, workbook, zipped

from textknn.readers.schemas import kept_texts

ODD_TEXTS = ["", " ", "<b>路灯</b>&amp;坏了", "两行\n文字", '他说"好"', "\ufffd" * 9, "合计"]
ODD_LABELS = [None, "", "1", "1.0", '{"a": 1}', "交通出行|教育入学"]
ODD_DATES = ["", "昨天", "03/04/2026"]


def rows_for(chance, name):
    """Rows with the same columns, which have few oddities or none."""
    others = chance.choice([["label"], ["id", "label"], ["id", "label", "date"], []])
    oddity = chance.choice([0, 0, 0.01, 0.1])

    def cell(usual, odd):
        return chance.choice(odd) if chance.random() < oddity else usual

    rows = []
    for number in range(chance.choice([1, 5, 40, 150])):
        text, label = chance.choice(ROWS)
        row = {
            "id": cell(f"{name}-{number}", [None, f"{name}-0"]),
            "text": cell(f"{text}{chance.randrange(50)}", ODD_TEXTS),
            "label": cell(label, ODD_LABELS),
            "date": cell("2026-03-01", ODD_DATES),
        }
        rows.append({column: row[column] for column in ("text", *others)})
    return rows


def _parquet(chance, rows):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), out, row_group_size=chance.choice([3, 20, 1000]))
    return out.getvalue()


def _json_lines(chance, rows):
    lines = [json_lines([row]) for row in rows]
    for odd in chance.choices(["\n", "{broken\n", '{"text": "多一列", "区": "东城"}\n'], k=3):
        if chance.random() < 0.3:
            lines.insert(chance.randint(1, len(lines)), odd)
    return "".join(lines).encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "gb18030"]))


def _csv(chance, rows):
    ending = chance.choice(["\n", "\r\n"])
    text = delimited([row.values() for row in rows], list(rows[0]), lineterminator=ending)
    lines = text.splitlines(keepends=True)
    for odd in chance.choices(["\n", '"没有结尾,交通出行\n', '5"屏,a,b,c,d,e\n', lines[0]], k=3):
        if chance.random() < 0.2:
            lines.insert(chance.randint(1, len(lines)), odd)
    return "".join(lines).encode(chance.choice(["utf-8", "utf-8-sig", "gb18030"]))


FORMATS = {
    ".parquet": _parquet,
    ".jsonl": _json_lines,
    ".csv": _csv,
    ".json": lambda _, rows: json_lines([rows]).encode(),
    ".jsonl.gz": lambda chance, rows: gzip.compress(_json_lines(chance, rows)),
    ".xlsx": lambda _, rows: workbook(表=[list(rows[0]), *(list(row.values()) for row in rows)]),
}


def files_for(chance, prefix="", may_nest=True):
    """The content of each file, by name."""
    files = {}
    for number in range(chance.randint(1, 6)):
        name, kind = f"{prefix}{number}", chance.random()
        if kind < 0.7:
            (suffix,) = chance.choices(list(FORMATS), [4, 4, 4, 1, 1, 1])
            files[name + suffix] = FORMATS[suffix](chance, rows_for(chance, name))
        elif kind < 0.85 or not may_nest:
            for count, (text, label) in enumerate(chance.sample(ROWS, 8)):
                suffix = chance.choice([".txt", ".txt", ".txt", ".html", ".pdf", ".txt.gz"])
                files[f"{name}/{label}/{count}{suffix}"] = text.encode()
        else:
            files[f"{name}.zip"] = zipped(files_for(chance, f"{name}-", may_nest=False))
    if chance.random() < 0.4:
        name = chance.choice(list(files))
        at = chance.randrange(len(files[name]))
        files[name] = files[name][:at] + b"\xff" * 20 + files[name][at + 20 :]
    return files


def everything_from(reading, load, caplog):
    """A read's rows, with the texts that workers have kept, and all that it says of them."""
    caplog.clear()
    rows = []
    with caplog.at_level(logging.INFO, "textknn"):
        for records in reading:
            batch = records.to_pylist()
            if kept := kept_texts(records):
                assert records["text"].null_count == len(batch)
                texts = load(kept.name)["text"].slice(kept.first, len(batch)).to_pylist()
                for row, text in zip(batch, texts, strict=True):
                    row["text"] = None if row["problem"] else text
            rows += batch
    return {
        "rows": rows,
        "refused": reading.refused,
        "recipe": reading.recipe,
        "account": reading.account,
        "mappings": reading.mappings,
        # The driver's threads read ahead, so lines about different files may change places.
        "log": sorted(caplog.messages),
    }
