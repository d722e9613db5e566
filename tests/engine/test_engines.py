"""Both engines against plain Python, whatever the partition count."""

import shutil
from collections import Counter
from datetime import date

import pyarrow as pa
import pytest
from tests.engine.batch_functions import lengths_of, refuse, words_of

from textknn.engine import open_engine
from textknn.engine.parquet import write_batches
from textknn.errors import InputError
from textknn.filesystem import DamagedFile

TEXTS = pa.schema([("id", pa.int64()), ("text", pa.string())])
COUNTS = pa.schema([("word", pa.string()), ("count", pa.int64())])
LENGTHS = pa.schema([("length", pa.int64())])
ROWS = [{"id": n, "text": f"词{n % 7} 字{n % 3} 𠮷" + " 长" * (n % 5)} for n in range(200)]
TABLE = pa.Table.from_pylist(ROWS, TEXTS)


@pytest.fixture(
    params=[
        ("local", None),
        ("local", 7),
        pytest.param(("spark", None), marks=pytest.mark.spark),
        pytest.param(("spark", 7), marks=pytest.mark.spark),
    ],
    ids=str,
)
def engine(request):
    with open_engine(*request.param) as opened:
        yield opened


def test_map_then_sum_counts_words(engine):
    counts = engine.load([TABLE[:50], TABLE[50:]], TEXTS).map(words_of, COUNTS, 2).sum_by("word")
    expected = Counter(word for row in ROWS for word in row["text"].split() * 2)
    assert {row["word"]: row["count"] for row in counts.collect().to_pylist()} == expected


def test_a_cached_dataset_is_written_and_read_back(engine, tmp_path):
    folder = str(tmp_path / "语料 [1], {a}%20*#?;")
    cached = engine.load([TABLE], TEXTS).cache()
    cached.write(folder)
    assert engine.read([folder], TEXTS).collect().sort_by("id").to_pylist() == ROWS
    assert sorted(cached.select("id").collect()["id"].to_pylist()) == list(range(200))


def test_nested_columns_are_kept(engine):
    table = pa.table({"terms": [["路灯", "坏"], []], "best": [[{"label": "甲", "share": 0.5}], []]})
    rows = engine.load([table], table.schema).cache().collect().to_pylist()
    assert sorted(rows, key=lambda row: -len(row["terms"])) == table.to_pylist()


def test_no_rows_give_no_rows(engine):
    assert engine.read([], TEXTS).map(words_of, COUNTS, 1).sum_by("word").collect().num_rows == 0


def test_a_stream_keeps_its_order(engine):
    pairs = list(engine.stream([TABLE[:120], TABLE[120:]], TEXTS, lengths_of, LENGTHS))
    assert [row for batch, _ in pairs for row in batch.to_pylist()] == ROWS
    lengths = [length for _, result in pairs for length in result["length"].to_pylist()]
    assert lengths == [len(row["text"]) for row in ROWS]


def test_a_stream_carries_columns_that_differ_from_batch_to_batch(engine):
    batches = [
        pa.table({"id": [1], "text": ["一"], "区": ["东城"]}),
        pa.table({"text": ["二二", None], "id": [2, 3], "区": [7, 8], "a.b": [None, None]}),
    ]
    pairs = list(engine.stream(batches, TEXTS, lengths_of, LENGTHS))
    assert [batch for batch, _ in pairs] == batches
    assert [result["length"].to_pylist() for _, result in pairs] == [[1], [2, None]]


DAMAGE = {
    "is missing": lambda file: shutil.rmtree(file.parent),
    "holds no Parquet file": lambda file: file.unlink(),
    "is empty": lambda file: file.write_bytes(b""),
    "is cut short": lambda file: file.write_bytes(file.read_bytes()[:-9]),
    "or corrupt": lambda file: file.write_bytes(file.read_bytes().replace("𠮷".encode(), b"1234")),
}


@pytest.mark.parametrize("problem", DAMAGE)
def test_a_damaged_folder_is_named(engine, tmp_path, problem):
    for name in "whole", "damaged":
        write_batches([TABLE], TEXTS, str(tmp_path / name))
    DAMAGE[problem](tmp_path / "damaged/part-0.parquet")
    folders = [str(tmp_path / "whole"), str(tmp_path / "damaged")]
    with pytest.raises(DamagedFile, match=f"^{tmp_path}/damaged.* {problem}"):
        engine.read(folders, TEXTS).map(lengths_of, LENGTHS).collect()


def test_a_written_folder_is_private_even_with_no_rows(engine, tmp_path):
    folder = tmp_path / "lake/none"
    engine.load([], TEXTS).write(str(folder))
    assert engine.read([str(folder)], TEXTS).collect().num_rows == 0
    assert {path.stat().st_mode & 0o777 for path in (folder, folder.parent)} == {0o700}


def test_bad_input_found_by_a_worker_stays_bad_input(engine):
    with pytest.raises(InputError, match=r"^第3行 is too long$"):
        engine.load([TABLE], TEXTS).map(refuse, LENGTHS).collect()


def test_a_fingerprint_gives_the_same_sums(engine):
    table = pa.table({"word": ["乙", "甲", "乙"], "count": [1, 2, 4], "mark": [-7, 5, -7]})
    sums = engine.load([table, table], table.schema).sum_by("mark", "word", fingerprint="mark")
    assert sums.collect().sort_by("mark").to_pydict() == {
        "word": ["乙", "甲"],
        "count": [10, 4],
        "mark": [-7, 5],
    }


def test_keys_of_any_type_and_null_keys_are_summed(engine):
    days = [date(2026, 3, 1), None, date(2026, 3, 2)] * 40
    table = pa.table({"day": days, "word": ["甲", None] * 60, "count": [1] * 120})
    sums = engine.load([table], table.schema).spread().sum_by("day", "word").collect()
    found = {(row["day"], row["word"]): row["count"] for row in sums.to_pylist()}
    assert sums.num_rows == 6
    assert found == Counter(zip(days, table["word"].to_pylist(), strict=True))


def test_bad_input_stays_bad_input_through_a_cache_and_a_shuffle(engine):
    with pytest.raises(InputError, match=r"^第3行 is too long$"):
        engine.load([TABLE], TEXTS).map(refuse, LENGTHS).cache().sum_by("length").collect()
