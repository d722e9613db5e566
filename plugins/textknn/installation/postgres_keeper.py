"""The process that holds the private Postgres under `textknn up`, and restarts it if it dies."""

import signal
import sys
import time

from textknn.installation.postgres import private_postgres

if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server = private_postgres()
    while True:
        time.sleep(2)
        server.hold()
