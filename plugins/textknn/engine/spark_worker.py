"""Spark's Python daemon, as each executor starts it. It imports little, because it forks."""

import re
import sys

from textknn import threads
from textknn.engine.spark_internals import run_worker_daemon
from textknn.no_pandas import hide_pandas

SPARK_ARCHIVE = re.compile(r"/(pyspark\.zip|py4j-[^/]*\.zip|spark-core[^/]*\.jar)$")


def main() -> None:
    # Spark runs one task on each core.
    threads.CORES = 1
    # Spark puts its own archives first. They hold no bytecode, and every task rereads their index.
    sys.path[:] = [entry for entry in sys.path if not SPARK_ARCHIVE.search(entry)]
    sys.path_importer_cache.clear()
    hide_pandas()
    run_worker_daemon()


if __name__ == "__main__":
    main()
