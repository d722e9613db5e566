"""The process that holds the private Postgres under `textknn up`, and restarts it if it dies.

With --stop-if-unused, it only stops a server that a killed process left running.
"""

import signal
import sys
import time

from textknn.installation.postgres import private_postgres, stop_if_unused

CHECK_SECONDS = 2


def keep() -> None:
    """Hold the server, and start it again whenever it has died."""
    # Ended in an orderly way, the process releases the server.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server = private_postgres()
    while True:
        time.sleep(CHECK_SECONDS)
        server.hold()


if __name__ == "__main__":
    if "--stop-if-unused" in sys.argv:
        stop_if_unused()
    else:
        keep()
