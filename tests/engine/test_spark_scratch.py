"""Texts stay in Spark's temporary folders no longer than they must."""

import re
import tempfile
import time

import pyarrow as pa
import pytest
from tests.engine.batch_functions import lengths_of

from textknn.engine import open_engine, spark
from textknn.engine.spark_scratch import ABANDONED_SECONDS, scratch_folder
from textknn.settings.site import SiteSettings


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_what_a_killed_driver_left_is_deleted_once_it_is_old(temporary):
    now = int(time.time())
    kept = {f"textknn-scratch-{now - 60}-recent", "textknn-other"}
    for name in *kept, f"textknn-scratch-{now - ABANDONED_SECONDS - 60}-old":
        (temporary / name).mkdir()
        (temporary / name / "texts").write_text("路灯")
    with scratch_folder(SiteSettings.load()):
        pass
    assert {path.name for path in temporary.iterdir()} == kept


@pytest.mark.spark
def test_a_stream_keeps_only_the_input_that_is_being_worked_on(temporary, monkeypatch):
    monkeypatch.setattr(spark, "STREAM_BYTES", 1)
    batches = [pa.table({"text": [f"第{number}批"]}) for number in range(3)]
    lengths = pa.schema({"length": pa.int64()})
    with open_engine("spark") as engine:
        for batch, _ in engine.stream(batches, batches[0].schema, lengths_of, lengths):
            files = temporary.glob("textknn-scratch-*/*/*")
            stored = b"".join(file.read_bytes() for file in files)
            assert re.findall("第.批", stored.decode(errors="ignore")) == batch["text"].to_pylist()
