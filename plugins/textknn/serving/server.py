"""The process of `textknn serve`: its socket, and uvicorn on that."""

import signal
import socket
import sys

import uvicorn
from fastapi import FastAPI

from textknn.errors import InputError

BACKLOG = 2048
# Longer than the minute after which proxies close an idle connection, so that they close it first.
KEEP_ALIVE_SECONDS = 75
# On being told to stop, the server gives the requests under way this long to finish.
SHUTDOWN_SECONDS = 15
# How long a thread may keep Python's lock from the others. By default a small request would wait
# 5 ms for a large one, at each of the dozens of times that it takes the lock.
THREAD_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int) -> socket.socket:
    """A socket that takes connections. With port 0, the system chooses one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. See --host and --port."
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: FastAPI, listener: socket.socket) -> None:
    """Answer until SIGINT or SIGTERM, and then finish the requests under way."""
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    # uvicorn raises its signal again once it has stopped. An orderly exit then releases the
    # private Postgres.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    configuration = uvicorn.Config(
        app,
        # An address is the client's to choose, and could hold a text.
        access_log=False,
        # Nothing here has a use for WebSockets, or for who the client is.
        ws="none",
        proxy_headers=False,
        log_level="warning",
        server_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    uvicorn.Server(configuration).run([listener])
