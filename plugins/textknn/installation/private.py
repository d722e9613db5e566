"""What keeps local services to their owner: closed folders, generated secrets and loopback."""

import fcntl
import logging
import os
import secrets
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textknn.settings.site import LOOPBACK


def private_folder(path: Path) -> Path:
    """Create a folder and its parent for the owner alone. Existing folders keep their modes."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def secret(path: Path, make: Callable[[], str] = lambda: secrets.token_hex(24)) -> str:
    """The file's content, generated on first use and readable by its owner alone."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(make())
            draft.flush()
            os.fsync(draft.fileno())
            # A link never replaces a file, so two processes that race agree on one secret.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


@contextmanager
def locked(path: Path, notice: str | None = None) -> Iterator[None]:
    """Wait until no other process is in a block on the same file."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if notice:
                logging.getLogger(__name__).info(notice)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]
