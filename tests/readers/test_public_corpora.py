"""The public corpora load as they were published."""

import re

import pyarrow as pa
import pytest
from tests.readers.samples import records

from textknn.readers.duplicates import distinct
from textknn.readers.reading import Reading

pytestmark = pytest.mark.corpora
SENTENCE = re.compile(r"[\u4e00-\u9fff]{8,}")


@pytest.mark.parametrize(
    ("name", "rows", "classes"),
    [
        ("titles", 53_590, 10),
        ("lihkg", 2000, 20),
        ("reviews/waimai_10k.csv", 11_987, 2),
        ("reviews/ChnSentiCorp_htl_all.csv", 7766, 2),
        ("novels/金瓶梅.txt", 2243, 0),
    ],
)
def test_tables_and_lines(corpora, name, rows, classes):
    reading = Reading(corpora / "raw" / name, strict=True)
    labels = pa.concat_tables(distinct(reading))["label"].drop_null().unique()
    assert (reading.account.read, len(labels)) == (rows, classes)
    assert reading.account.set_aside <= 1


@pytest.mark.parametrize(("name", "files"), [("fudan", 19_637), ("sogou", 17_910)])
def test_no_file_with_a_chinese_sentence_is_garbled_or_dropped(corpora, name, files):
    root = corpora / "raw" / name
    found = records(root, "file", "text", "label", labelled=True)
    assert len(found) == files
    for file, text, label in found:
        assert label == file.split("/")[-2]
        sentences = SENTENCE.findall((root / file).read_bytes().decode("gb18030", "replace"))
        assert all(sentence in (text or "") for sentence in sentences[:2] + sentences[-2:]), file
