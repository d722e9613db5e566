"""A Postgres server of our own, on loopback, behind a generated password."""

import atexit
import fcntl
import functools
import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from textknn.errors import InputError
from textknn.installation.postgres_programs import postgres_programs
from textknn.installation.private import free_port, is_free, locked, private_folder, secret
from textknn.settings.site import LOOPBACK, SiteSettings, home

USER = "textknn"
DATABASES = ("textknn", "airflow")
CONFIGURATION = f"""
listen_addresses = '{LOOPBACK}'
unix_socket_directories = ''
max_connections = 200
shared_buffers = 256MB
work_mem = 32MB
max_wal_size = 4GB
jit = off
# A failed statement may quote a user's text, which an erasure could not take out of the log.
log_min_error_statement = panic
log_error_verbosity = terse
"""


class PrivatePostgres:
    """The server whose files are in `folder`. It runs for as long as some process holds it."""

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.folder, self.wanted_port = private_folder(folder), port
        self.cluster = folder / "cluster"
        self._hold: IO[str] | None = None

    @property
    def port(self) -> int:
        return int((self.folder / "port").read_text())

    def url(self, database: str = "textknn") -> str:
        password = secret(self.folder / "password")
        return f"postgresql://{USER}:{password}@{LOOPBACK}:{self.port}/{database}"

    def hold(self) -> None:
        """Start the server if need be, and keep it running until this process ends."""
        with locked(self.folder / "change.lock"):
            if self._hold is None:
                self._hold = (self.folder / "holders.lock").open("a")
                fcntl.flock(self._hold, fcntl.LOCK_SH)
                atexit.register(self.release)
            if not self.is_running():
                self.start()

    def release(self) -> None:
        """Stop the server, unless another process holds it."""
        if self._hold is None:
            return
        with (
            suppress(BlockingIOError, FileNotFoundError),
            locked(self.folder / "change.lock"),
        ):
            self._hold.close()
            self._hold = None
            with (self.folder / "holders.lock").open("a") as holders:
                fcntl.flock(holders, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self.stop()

    def is_running(self) -> bool:
        try:
            pid = (self.cluster / "data/postmaster.pid").read_text().split()[0]
            process = psutil.Process(int(pid))
            alive = process.name() == "postgres" and process.status() != psutil.STATUS_ZOMBIE
        except (FileNotFoundError, IndexError, psutil.NoSuchProcess):
            return False
        return alive and not is_free(self.port)

    def start(self) -> None:
        if not (self.cluster / "data").exists():
            self._create()
        options = f"-p {self._choose_port()}"
        self._run("pg_ctl", "start", "-t", "600", "-D", "{}/data", "-l", "{}/log", "-o", options)

    def stop(self) -> None:
        if self.is_running():
            self._run("pg_ctl", "stop", "-t", "600", "-D", "{}/data", "-m", "fast")

    def _choose_port(self) -> int:
        """The same port as last time where possible, so that clients can reconnect."""
        port = self.wanted_port or (self.port if (self.folder / "port").exists() else free_port())
        if not is_free(port):
            if self.wanted_port:
                raise InputError(f"postgres_port: {port} is taken by another program")
            port = free_port()
        (self.folder / "port").write_text(str(port))
        return port

    def _create(self) -> None:
        self.cluster.mkdir(mode=0o700, exist_ok=True)
        if os.geteuid() == 0:
            account = _unprivileged_account()
            os.chown(self.cluster, account.pw_uid, account.pw_gid)
        shutil.rmtree(self.cluster / "draft", ignore_errors=True)
        password = self.cluster / "password"
        secret(password, lambda: secret(self.folder / "password"))
        os.chown(password, self.cluster.stat().st_uid, -1)
        self._run(
            *("initdb", "-D", "{}/draft", "-U", USER, "--pwfile", "{}/password"),
            *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"),
        )
        password.unlink()
        with (self.cluster / "draft/postgresql.conf").open("a") as file:
            file.write(CONFIGURATION)
        statements = "".join(f"CREATE DATABASE {name}\n" for name in DATABASES)
        self._run("postgres", "--single", "-D", "{}/draft", "postgres", stdin=statements)
        (self.cluster / "draft").rename(self.cluster / "data")

    @functools.cached_property
    def _programs(self) -> Path:
        marker = self.cluster / "data/PG_VERSION"
        version = int(marker.read_text()) if marker.exists() else None
        return postgres_programs(version, self.cluster.stat().st_uid)

    def _run(self, program: str, *arguments: str, stdin: str = "") -> None:
        """Run a Postgres program as the cluster's owner, with `{}` standing for its folder.

        Postgres refuses to run as root, and its user may not be able to walk down to the folder.
        So root hands it the folder as an open descriptor, and no parent has to be opened up.
        """
        owner, root = self.cluster.stat(), os.geteuid() == 0
        descriptor = os.open(self.cluster, os.O_RDONLY)
        place = f"/proc/self/fd/{descriptor}" if root else "."
        try:
            done = subprocess.run(
                [self._programs / program, *(argument.format(place) for argument in arguments)],
                input=stdin,
                capture_output=True,
                text=True,
                cwd="/" if root else self.cluster,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                pass_fds=[descriptor],
                start_new_session=True,
                user=owner.st_uid if root else None,
                group=owner.st_gid if root else None,
                extra_groups=[] if root else None,
            )
        finally:
            os.close(descriptor)
        if done.returncode:
            raise OSError(f"{program} failed: {done.stderr.strip()} (see {self.cluster / 'log'})")


def _unprivileged_account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def private_postgres() -> PrivatePostgres:
    """This installation's own server, running."""
    server = _server(home() / "postgres", SiteSettings.load().postgres_port)
    server.hold()
    return server


@functools.cache
def _server(folder: Path, port: int | None) -> PrivatePostgres:
    return PrivatePostgres(folder, port)
