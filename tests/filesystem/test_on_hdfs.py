"""What only HDFS has: outages, name services, and no umask."""

import subprocess
import sys

import pyarrow as pa
import pytest
from tests.fixtures.hdfs import modes, put, write_configuration

from textknn import filesystem
from textknn.engine.parquet import read_batches
from textknn.installation.private import free_port

pytestmark = pytest.mark.slow


def in_new_process(code):
    """hdfs-native reads its user and its configuration once, when it connects."""
    command = [sys.executable, "-c", f"from textknn.filesystem import *\n{code}"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_an_outage_is_neither_missing_nor_damaged(tmp_path, monkeypatch):
    # By default the client goes on trying for minutes.
    write_configuration(tmp_path, {"dfs.client.failover.max.attempts": 0})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    url = f"hdfs://127.0.0.1:{free_port()}/lake"

    def read(location):
        return list(read_batches([location], pa.schema({"text": pa.string()})))

    for call in filesystem.exists, filesystem.list_folder, filesystem.delete, read:
        with pytest.raises(OSError, match=url) as raised:
            call(url)
        assert not isinstance(raised.value, FileNotFoundError | filesystem.DamagedFile)


def test_new_files_have_no_more_rights_than_their_folder(hdfs):
    put(f"{hdfs}/rights/shared/a", b"1")
    filesystem.make_private(f"{hdfs}/rights/closed")
    put(f"{hdfs}/rights/closed/b/c", b"1")
    assert modes(f"{hdfs}/rights") == {
        "": 0o755,
        "/shared": 0o755,
        "/shared/a": 0o644,
        "/closed": 0o700,
        "/closed/b": 0o700,
        "/closed/b/c": 0o600,
    }


def test_a_folder_closed_to_us_fails_a_walk(hdfs, monkeypatch):
    filesystem.make_private(f"{hdfs}/walked/closed")
    monkeypatch.setenv("HADOOP_USER_NAME", "visitor")
    assert "PermissionError" in in_new_process(f"list(walk('{hdfs}/walked'))")


def test_a_name_service_keeps_its_case(hdfs, tmp_path, monkeypatch):
    put(f"{hdfs}/service/a", b"1")
    address = hdfs.removeprefix("hdfs://")
    settings = {
        "dfs.nameservices": "ProdCluster",
        "dfs.ha.namenodes.ProdCluster": "first",
        "dfs.namenode.rpc-address.ProdCluster.first": address,
    }
    write_configuration(tmp_path, settings)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    assert in_new_process("print(list_folder('hdfs://ProdCluster/service'))") == "['a']\n"
