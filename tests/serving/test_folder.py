"""`textknn serve --model`, over real HTTP."""

import dataclasses
import json
import re
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from click.testing import CliRunner
from tests.fixtures.hotline import ROWS, TEST_TEXTS, TRAIN
from tests.serving.servers import classified, serving

import textknn
from textknn.cli import textknn as command
from textknn.settings.site import SiteSettings, home

MOST_TEXTS = 300
PRIVATE = "张三丰住在幸福路"
AWKWARD = ["", " ", None, "！！！", "�" * 6 + "路灯", f"<p>{TEST_TEXTS[0]}</p>", "a\0b", "😀"]


@pytest.fixture(scope="module")
def folder(classifier, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "model"
    classifier.save(folder)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    limits = {"TEXTKNN_SERVE_MAX_TEXTS": str(MOST_TEXTS), "TEXTKNN_SERVE_MAX_MEGABYTES": "1"}
    with serving(folder.with_name("log"), "--model", folder, **limits) as running:
        yield running


def verdicts(rows):
    return [(row["label"], row["confidence"], row["reason"]) for row in rows]


@pytest.mark.parametrize("texts", [AWKWARD, [row["text"] for row in ROWS] + AWKWARD], ids=len)
@pytest.mark.parametrize("settings", [{}, {"min_confidence": 0.9}], ids=len)
def test_answers_are_those_of_classify(server, classifier, tmp_path, texts, settings):
    expected = classified(classifier, texts, tmp_path, **settings)
    assert verdicts(server.ask(texts, **settings)["predictions"]) == verdicts(expected)


@pytest.mark.parametrize("explain", [False, True])
def test_an_answer_has_the_fields_of_a_prediction(server, classifier, explain):
    expected = dataclasses.asdict(classifier.predict(TEST_TEXTS[0], explain=explain))
    answer = server.ask(TEST_TEXTS[:1], explain=explain)
    assert answer == {
        "version": server.version(),
        "predictions": [json.loads(json.dumps(expected))],
    }
    assert bool(answer["predictions"][0]["neighbours"]) is explain


def test_no_texts_get_no_answers(server):
    assert server.ask([])["predictions"] == []


def test_requests_at_once_each_get_their_own_answers(server, classifier):
    def ask(number):
        texts, least = TEST_TEXTS[number : number + number % 4], 0.9 * (number % 2)
        expected = map(dataclasses.asdict, classifier.predict(texts, min_confidence=least))
        return verdicts(server.ask(texts, min_confidence=least)["predictions"]), verdicts(expected)

    with ThreadPoolExecutor(16) as pool:
        for served, expected in pool.map(ask, range(len(TEST_TEXTS))):
            assert served == expected


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer wrong", "Bearer 错".encode()])
def test_a_missing_or_wrong_token_gets_401(server, header):
    headers = {b"Authorization": header}
    assert server.client.post("/v1/predict", content="{", headers=headers).status_code == 401
    assert server.client.get("/metrics", headers=headers).status_code == 401
    assert server.client.get("/health", headers=headers).json()["status"] == "ok"


def test_it_listens_on_loopback_with_a_private_token_that_it_never_prints(server):
    sockets = server.process.net_connections()
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    file = home() / "serve.token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in server.log.read_text()
    assert file.read_text() not in server.log.read_text()


@pytest.mark.parametrize(
    ("body", "says"),
    [
        (PRIVATE, "Invalid JSON"),
        (f'"{PRIVATE}"', '{"texts": ["..."]}'),
        (f'{{"texts": "{PRIVATE}"}}', "texts: Input should be a valid array"),
        (f'{{"texts": ["好", ["{PRIVATE}"]]}}', "texts.1: Input should be a valid string"),
        (f'{{"texts": [], "{PRIVATE}": 1}}', "only these fields"),
        (f'{{"texts": ["{PRIVATE}"], "min_confidence": 95}}', "min_confidence"),
        (f'{{"texts": ["{PRIVATE}"]}}'.encode("gbk"), "UTF-8"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused_and_is_neither_quoted_nor_logged(server, body, says):
    response = server.client.post("/v1/predict", content=body, params={"text": PRIVATE})
    assert response.status_code == 422
    assert says in response.json()["detail"]
    assert PRIVATE not in response.json()["detail"] + server.log.read_text()
    assert "text=" not in server.log.read_text()


def test_a_byte_order_mark_changes_nothing(server):
    body = json.dumps({"texts": TEST_TEXTS[:1]}).encode("utf-8-sig")
    assert server.client.post("/v1/predict", content=body).json() == server.ask(TEST_TEXTS[:1])


def test_too_many_texts_are_refused(server):
    assert len(server.ask(["路灯"] * MOST_TEXTS)["predictions"]) == MOST_TEXTS
    response = server.client.post("/v1/predict", json={"texts": ["路灯"] * (MOST_TEXTS + 1)})
    assert response.status_code == 413
    assert "300 texts" in response.text


def test_too_large_a_body_is_refused_before_it_is_sent(server):
    url, authorization = server.client.base_url, server.client.headers["Authorization"]
    headers = f"Host: here\r\nAuthorization: {authorization}\r\nContent-Length: {2 << 20}"
    with socket.create_connection((url.host, url.port), timeout=60) as connection:
        connection.sendall(f"POST /v1/predict HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_too_large_a_body_of_unstated_length_is_refused(server):
    response = server.client.post("/v1/predict", content=(b" " * (1 << 18) for _ in range(5)))
    assert response.status_code == 413


def test_metrics_count_requests_and_texts(server):
    def counts():
        return [
            server.metric("textknn_requests_total", status="200"),
            server.metric("textknn_requests_total", status="422"),
            server.metric("textknn_request_seconds_count"),
            server.metric("textknn_texts_total", version=server.version()),
        ]

    before = counts()
    server.ask(TEST_TEXTS[:3])
    server.client.post("/v1/predict", content="[]")
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 1, 3]
    assert server.metric("textknn_model", version=server.version()) == 1


def test_the_api_page_needs_no_other_host_and_its_example_works(server):
    with httpx.Client(base_url=server.client.base_url, trust_env=False) as browser:
        addresses = re.findall(r'(?:src|href)="(.*?)"', browser.get("/docs").text)
        assert addresses
        for address in addresses:
            assert address.startswith("/")
            assert browser.get(address).status_code == 200
        api = browser.get("/openapi.json").json()
    route = api["paths"]["/v1/predict"]["post"]
    (example,) = route["requestBody"]["content"]["application/json"]["schema"]["examples"]
    (prediction,) = server.ask(**example)["predictions"]
    assert prediction.keys() == api["components"]["schemas"]["Prediction"]["properties"].keys()
    assert api["components"]["securitySchemes"].keys() == route["security"][0].keys()


def test_a_model_saved_over_the_folder_takes_over_and_a_damaged_one_does_not(
    server, folder, classifier
):
    first, text = server.version(), TEST_TEXTS[:1]
    with server.under_load(text) as answers:
        textknn.train([row | {"label": f"新{row['label']}"} for row in TRAIN], model=folder)
        server.wait_until(lambda: answers and answers[-1]["version"] != first, "the new model")
        (folder / "arrays.npz").write_bytes(b"cut short")
        server.wait_until(lambda: "is damaged" in server.log.read_text(), "the damage to be seen")
        assert server.version() != first
        classifier.save(folder)
        server.wait_until(lambda: server.version() == first, "the first model")
    for answer in answers:
        assert answer["predictions"][0]["label"].startswith("新") == (answer["version"] != first)


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ([], "either --model DIR or --corpus"),
        (["--model", "m", "--corpus", "c"], "either --model DIR or --corpus"),
        (["--corpus", "unknown"], "no corpus 'unknown'"),
        (["--model", "nowhere"], "no model in nowhere"),
        (["--model", "m", "--min-confidence", "2"], "min_confidence"),
    ],
)
def test_bad_flags_are_refused(flags, says):
    with pytest.raises(textknn.InputError, match=says):
        CliRunner().invoke(command, ["serve", *flags], catch_exceptions=False)


def test_a_taken_port_is_named(server, folder):
    port = server.client.base_url.port
    flags = ["--model", str(folder), "--port", str(port)]
    with pytest.raises(textknn.InputError, match=f"port {port} .* already in use"):
        CliRunner().invoke(command, ["serve", *flags], catch_exceptions=False)


def test_a_token_that_no_header_can_carry_is_refused_and_not_shown():
    assert SiteSettings.parse({"serve_token": "hunter2\n"}).serve_token == "hunter2"
    with pytest.raises(textknn.InputError, match="serve_token") as raised:
        SiteSettings.parse({"serve_token": "hunter2 密码"})
    assert "hunter2" not in str(raised.value)
