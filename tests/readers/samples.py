"""A small corpus, and ways to save it."""

import csv
import io
import json
import zipfile

import openpyxl
import pyarrow as pa

from textknn.demo import CORPUS
from textknn.labels import classes_of
from textknn.readers.duplicates import distinct
from textknn.readers.reading import Reading
from textknn.settings.reading import ReadSettings

with CORPUS.open(encoding="utf-8", newline="") as _file:
    _tickets = [(row["text"], row["label"]) for row in csv.DictReader(_file)]
_CLASSES = ("交通出行", "教育入学", "医疗医保")
ROWS = [row for row in _tickets if row[1] in _CLASSES][:30]
TEXTS = [text for text, _ in ROWS]


def delimited(rows=ROWS, header=("text", "label"), separator=",", **options):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, **{"lineterminator": "\n"} | options)
    writer.writerows([header, *rows] if header else rows)
    return out.getvalue()


def objects(rows=ROWS):
    return [{"text": text, "label": label} for text, label in rows]


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def zipped(files, info=zipfile.ZipInfo):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(info(name), content)
    return out.getvalue()


def class_folders(rows=ROWS, prefix="", suffix=".txt", encoding="utf-8"):
    return {
        f"{prefix}{label}/{number}{suffix}": text.encode(encoding)
        for number, (text, label) in enumerate(rows)
    }


def save(folder, files):
    """Write {name: content}. Returns the file if there is one, and otherwise the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files)) if len(files) == 1 else folder


def reading(source, **options):
    """Options are those of `Reading`, or settings."""
    return Reading(source, ReadSettings.take(options), **options)


def learnt(source, **options):
    """The classes of each text that training is given, and their kind."""
    read = reading(source, labelled=True, **options)
    rows = [row for batch in distinct(read) for row in batch.to_pylist()]
    classes = {row["text"]: row["label"] and set(classes_of(row["label"])) for row in rows}
    return classes, read.recipe.labels


def records(source, *names, **options):
    """Each record as a tuple of these columns, or as the one value."""
    table = pa.concat_tables(batch.select(names) for batch in reading(source, **options))
    columns = list(table.to_pydict().values())
    return columns[0] if len(names) == 1 else list(zip(*columns, strict=True))
