"""What holds whether or not the extra is installed."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from textknn.encoder import Encoder, progress, vectors
from textknn.encoder.encoder import prepared
from textknn.errors import InputError

IMPORTS_OF_A_PLAIN_MODEL = """
import sys, textknn, textknn.demo, textknn.stored_vectors
textknn.train(textknn.demo.CORPUS).predict(["路灯不亮"])
print({"torch", "transformers", "sentence_transformers", "huggingface_hub"} & set(sys.modules))
"""


def test_nothing_imports_torch_without_an_encoder():
    printed = subprocess.check_output([sys.executable, "-c", IMPORTS_OF_A_PLAIN_MODEL], text=True)
    assert printed == "set()\n"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    stored = Encoder("some/name", "0" * 40, 8, 128)
    for use in (lambda: Encoder.of("some/name"), lambda: stored.encode(pa.array(["你好"]))):
        with pytest.raises(InputError, match=r"pip install 'textknn\[encoder\]'"):
            use()
    assert "textknn[encoder]" in stored.problem()


def test_a_text_is_masked_before_it_is_cut_and_folded():
    texts = pa.array(["臺灣ＧＤＰ", "好" * 1020 + "13812345678", None])
    assert prepared(texts) == ["台湾gdp", "好" * 1020 + "[pho", ""]


@given(arrays(np.float32, (3, 5), elements=st.floats(-100, 100, width=32)))
def test_a_stored_vector_is_the_one_that_was_given(rows):
    given_rows = vectors.rounded(rows)
    assert np.allclose(given_rows, rows, rtol=1e-3, atol=1e-7)
    assert np.array_equal(vectors.to_rows(vectors.to_column(given_rows)[1:], 5), given_rows[1:])


def test_progress_counts_overlapping_jobs_as_one(monkeypatch):
    lines, now = [], 0
    monkeypatch.setattr(progress.log, "info", lambda form, *values: lines.append(form % values))
    work = progress.Progress(clock=lambda: now)
    with work.job(1000) as first, work.job(3000) as second:
        now = 5
        first(100)
        now = 60
        second(900)
        now = 180
        second(2000)
        now = 240
        first(1000)
    with work.job(1000) as later:
        now = 260
        later(2)
    assert lines == [
        "Encoded 1,000 of 4,000 texts, about 3 min left",
        "Encoded 3,000 of 4,000 texts, about 60 s left",
        "Encoded 2 of 1,000 texts, about 2.8 h left",
    ]
