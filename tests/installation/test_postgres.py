import os
import socket
import stat
import subprocess
import sys

import psutil
import psycopg2
import pytest
from tests.fixtures.postgres import execute

from textknn.errors import InputError
from textknn.installation.postgres import PrivatePostgres
from textknn.installation.processes import is_alive
from textknn.store.address import database_url

pytestmark = pytest.mark.postgres


def test_the_users_own_url_comes_first(postgres):
    assert database_url() == postgres
    assert execute(postgres, "SHOW server_encoding") == [("UTF8",)]


def test_it_listens_on_loopback_alone_and_wants_its_password(postgres_server):
    url = postgres_server.url()
    assert execute(url, "SHOW listen_addresses") == [("127.0.0.1",)]
    assert execute(url, "SHOW unix_socket_directories") == [("",)]
    with pytest.raises(psycopg2.OperationalError, match="password"):
        psycopg2.connect(url, password="wrong")


def test_no_other_user_can_read_its_files(postgres_server):
    for path in (postgres_server.folder / "password", postgres_server.cluster):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    assert postgres_server.cluster.stat().st_uid != 0


def test_it_runs_while_held_and_keeps_its_data(tmp_path):
    home = tmp_path / "我的 home"
    home.mkdir(mode=0o700)
    server = PrivatePostgres(home / "postgres")
    server.hold()
    try:
        execute(server.url(), "CREATE TABLE kept AS SELECT '新词' AS word")
        visit = [sys.executable, "-c", "from textknn.store.address import *; print(database_url())"]
        environment = {**os.environ, "TEXTKNN_HOME": str(home)}
        assert subprocess.check_output(visit, env=environment, text=True).strip() == server.url()
        assert server.is_running()

        pid = int((server.cluster / "data/postmaster.pid").read_text().split()[0])
        family = [psutil.Process(pid), *psutil.Process(pid).children()]
        for process in family:
            process.kill()
        psutil.wait_procs(family, timeout=30)
        server.hold()
        assert execute(server.url(), "SELECT word FROM kept") == [("新词",)]
    finally:
        server.release()
    assert not server.is_running()

    subprocess.run(visit, env=environment, check=True, capture_output=True)
    assert not server.is_running()
    assert stat.S_IMODE(home.stat().st_mode) == 0o700

    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(InputError, match="taken"):
        PrivatePostgres(home / "postgres", other.getsockname()[1]).start()


def test_an_empty_pid_file_does_not_keep_the_server_from_starting(tmp_path):
    server = PrivatePostgres(tmp_path / "postgres")
    pid_file = server.cluster / "data/postmaster.pid"
    server.hold()
    try:
        execute(server.url(), "CREATE TABLE kept AS SELECT 1")
        first = psutil.Process(int(pid_file.read_text().split()[0]))
        pid_file.write_bytes(b"")
        server.hold()
        assert not is_alive(first), "two servers must never share the data"

        # As after a power cut, which leaves files empty or full of NULs.
        for content in (b"", bytes(64)):
            server.stop()
            pid_file.write_bytes(content)
            os.chown(pid_file, server.cluster.stat().st_uid, -1)
            (server.folder / "port").write_bytes(content)
            server.hold()
            assert execute(server.url(), "SELECT * FROM kept") == [(1,)]
    finally:
        server.release()
