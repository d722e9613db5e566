"""docker-compose.yaml as Docker's own program reads it, which takes no engine."""

import json
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from textknn.conda_forge import from_conda_forge
from textknn.settings.site import SiteSettings

ROOT = Path(__file__).parents[2]
EXPORTS = "市民's 工单 #1"


pytestmark = pytest.mark.slow


def read_compose_file(folder):
    shutil.copy(ROOT / "docker-compose.yaml", folder)
    compose = from_conda_forge("docker-compose", "5") / "bin/docker-compose"
    command = [compose, "--profile", "serve", "config", "--format", "json"]
    # A variable of the caller's would win over the same one in .env.
    environment = {"HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where `make .env` has been run."""
    folder = tmp_path_factory.mktemp("compose")
    (folder / EXPORTS).mkdir()
    make = ["make", "-s", "-f", ROOT / "Makefile", ".env", f"SOURCES={EXPORTS}"]
    subprocess.run(make, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def services(folder):
    done = read_compose_file(folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def test_secrets_are_demanded_and_private(folder, tmp_path):
    assert "run make .env" in read_compose_file(tmp_path).stderr
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600


def test_services_are_pinned_watched_and_on_loopback(services):
    for name, service in services.items():
        assert "." in service["image"].partition(":")[2]
        assert "healthcheck" in service or name == "airflow-init"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))


def test_our_variables_are_valid_settings(services):
    ours = {
        name.removeprefix("TEXTKNN_").lower(): value
        for name, value in services["scheduler"]["environment"].items()
        if name.startswith("TEXTKNN_") and name != "TEXTKNN_HOME"
    }
    assert SiteSettings.parse(ours).spark_conf["spark.authenticate"] == "true"


def test_serving_is_optional_and_has_a_generated_token(services, folder):
    serve = services["serve"]
    assert serve["profiles"] == ["serve"]
    token = serve["environment"]["TEXTKNN_SERVE_TOKEN"]
    assert token
    assert f"SERVE_TOKEN={token}\n" in (folder / ".env").read_text()
    assert f"--port={serve['ports'][0]['target']}" in serve["command"]


def test_one_service_builds_the_image_and_the_others_wait_for_it(services):
    (builder,) = (name for name, service in services.items() if "build" in service)

    def waits(name):
        return name == builder or any(map(waits, services[name].get("depends_on", ())))

    for name, service in services.items():
        if service["image"] == services[builder]["image"] and name != builder:
            assert waits(name)
            assert service["pull_policy"] == "never"


def test_postgres_has_shared_memory_for_parallel_queries(services):
    assert int(services["postgres"]["shm_size"]) == 1 << 30


def test_the_folder_of_exports_is_remembered(services, folder):
    mounts = {volume["target"]: volume for volume in services["scheduler"]["volumes"]}
    assert mounts["/sources"]["source"] == str(folder / EXPORTS)
    assert mounts["/sources"]["read_only"]


def test_the_oldest_compose_that_reads_the_file_is_stated():
    for name in "docker-compose.yaml", "docs/deployment.md":
        assert "Compose 2.23.1" in (ROOT / name).read_text("utf-8")
