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


@pytest.mark.slow
def test_the_file_is_valid_pinned_and_on_loopback(tmp_path):
    shutil.copy(ROOT / "docker-compose.yaml", tmp_path)
    compose = from_conda_forge("docker-compose", "5") / "bin/docker-compose"
    command = [compose, "config", "--format", "json"]
    assert b"run make .env" in subprocess.run(command, cwd=tmp_path, capture_output=True).stderr

    subprocess.run(["make", "-s", "-f", ROOT / "Makefile", ".env"], cwd=tmp_path, check=True)
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    services = json.loads(subprocess.check_output(command, cwd=tmp_path))["services"]
    for name, service in services.items():
        assert "." in service["image"].partition(":")[2]
        assert "healthcheck" in service or name == "airflow-init"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    ours = {
        name.removeprefix("TEXTKNN_").lower(): value
        for name, value in services["scheduler"]["environment"].items()
        if name.startswith("TEXTKNN_")
    }
    assert SiteSettings.parse(ours).spark_conf["spark.authenticate"] == "true"
