"""A Postgres server of our own, on loopback, behind a generated password."""

import atexit
import fcntl
import functools
import os
import pwd
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from textknn.atomic import atomic_file
from textknn.errors import InputError
from textknn.installation.postgres_programs import postgres_programs
from textknn.installation.private import free_port, is_free, locked, private_folder, secret
from textknn.installation.processes import end, is_alive
from textknn.settings.site import LOOPBACK, SiteSettings, home

USER = "textknn"
DATABASES = ("textknn", "airflow")
# How long pg_ctl waits, in seconds. Recovery after a crash can take minutes.
WAIT = ("-t", "600")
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
        self._pid_file = self.cluster / "data/postmaster.pid"
        # Each process that needs the server keeps a shared lock on this open file.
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
        self._hold.close()
        self._hold = None
        # A temporary home folder may be gone by the time that the process ends.
        with suppress(FileNotFoundError):
            self.stop_if_unused()

    def stop_if_unused(self) -> None:
        with (
            locked(self.folder / "change.lock"),
            (self.folder / "holders.lock").open("a") as holders,
        ):
            try:
                fcntl.flock(holders, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            self.stop()

    def is_running(self) -> bool:
        pid = self._recorded_pid()
        if pid is None:
            return False
        try:
            process = psutil.Process(pid)
            is_postgres = process.name() == "postgres" and is_alive(process)
        except psutil.NoSuchProcess:
            return False
        return is_postgres and not is_free(self.port)

    def _recorded_pid(self) -> int | None:
        """The first line of the server's lock file. None if there is no file, or no id in it."""
        try:
            first_line = self._pid_file.read_bytes().partition(b"\n")[0]
        except FileNotFoundError:
            return None
        return int(first_line) if first_line.isdigit() else None

    def start(self) -> None:
        if not (self.cluster / "data").exists():
            self._create()
        if self._pid_file.exists() and self._recorded_pid() is None:
            self._remove_damaged_pid_file()
        options = f"-p {self._choose_port()}"
        self._run("pg_ctl", "start", *WAIT, "-D", "{}/data", "-l", "{}/log", "-o", options)

    def stop(self) -> None:
        if self.is_running():
            self._run("pg_ctl", "stop", *WAIT, "-D", "{}/data", "-m", "fast")

    def _remove_damaged_pid_file(self) -> None:
        """A power cut or a full disk can leave the file empty, and Postgres then refuses to start.

        The file is what keeps a second server off the data, so any first one is stopped before.
        """
        data = str((self.cluster / "data").resolve())
        for process in psutil.process_iter(["name", "cwd"]):
            if process.info["name"] == "postgres" and process.info["cwd"] == data:
                # SIGINT asks for a fast shutdown.
                end(process, sign=signal.SIGINT)
        self._pid_file.unlink(missing_ok=True)

    def _choose_port(self) -> int:
        """The same port as last time where possible, so that clients can reconnect."""
        file = self.folder / "port"
        last = file.read_text().strip() if file.exists() else ""
        port = self.wanted_port or (int(last) if last.isdigit() else free_port())
        if not is_free(port):
            if self.wanted_port:
                raise InputError(f"postgres_port: {port} is taken by another program")
            port = free_port()
        if str(port) != last:
            with atomic_file(file) as output:
                output.write(str(port).encode())
        return port

    def _create(self) -> None:
        """Make the cluster in a draft folder, so that an interruption leaves no half of one."""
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


def stop_if_unused() -> None:
    """Stop this installation's server if it was left running by a process that was killed."""
    PrivatePostgres(home() / "postgres").stop_if_unused()


@functools.cache
def _server(folder: Path, port: int | None) -> PrivatePostgres:
    return PrivatePostgres(folder, port)
