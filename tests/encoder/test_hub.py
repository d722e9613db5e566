"""An encoder by its name on Hugging Face."""

import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pyarrow as pa
import pytest

from textknn.encoder import Encoder, network

pytestmark = pytest.mark.slow

BERT = "google-bert/bert-base-chinese"
# Each pair means the same, and has hardly a character in common.
PAIRS = [
    ("家里停水两天了", "自来水一直没有供应"),
    ("楼下半夜太吵，睡不着", "夜间噪音扰民严重"),
    ("老板拖欠工资", "公司三个月不发薪水"),
]
PIN = """
from textknn.encoder.locating import pin
try:
    pin("some/name")
except (ValueError, OSError) as error:
    print(type(error).__name__, error)
"""


def test_bert_is_pinned_knows_meaning_and_loads_again_without_the_network(monkeypatch):
    encoder = Encoder.of(BERT)
    assert re.fullmatch("[0-9a-f]{40}", encoder.revision)
    assert (encoder.name, encoder.dimensions, encoder.most_tokens) == (BERT, 768, 128)

    import huggingface_hub

    huggingface_hub.close_session()
    network._load_once.cache_clear()
    asked = []
    monkeypatch.setattr("socket.getaddrinfo", lambda *address, **_: asked.append(address) or [])
    assert Encoder.of(BERT) == encoder
    assert asked == []

    first, second = (encoder.encode(pa.array(texts)) for texts in zip(*PAIRS, strict=True))
    cosines = first @ (second / np.linalg.norm(second, axis=1, keepdims=True)).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("status", "offline", "printed"),
    [
        (404, "0", "InputError The encoder some/name is neither a folder nor a model"),
        (503, "0", "ConnectionError The encoder some/name is not in .* did not answer"),
        (503, "1", "InputError The encoder some/name is not in .* HF_HUB_OFFLINE"),
    ],
)
def test_a_refusal_is_bad_input_and_an_outage_is_not(status, offline, printed, tmp_path):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": offline,
            "HF_TOKEN": "",
            "no_proxy": "127.0.0.1",
        }
        output = subprocess.check_output([sys.executable, "-c", PIN], env=variables, text=True)
        server.shutdown()
    assert re.match(printed, output)
