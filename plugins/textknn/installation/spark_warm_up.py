"""Starting Spark ahead of the first task that needs it.

Java takes seconds to start, and as long again to load what its first job needs. Both fit in the
time that Airflow takes to start.
"""

import logging
import threading

import pyarrow as pa

from textknn.engine.spark import SparkEngine
from textknn.engine.spark_settings import is_local
from textknn.text.hashing import text_hashes
from textknn.threads import CORES

log = logging.getLogger(__name__)

COUNTS = pa.schema({"text_hash": pa.int64(), "texts": pa.int64()})
# So many that every worker gets some.
TEXTS_PER_CORE = 4


def start_spark() -> None:
    """Start the session, and on one machine run a tiny job. This waits for neither."""
    engine = SparkEngine()
    # A cluster may have no executor to spare yet.
    if is_local(engine.site):
        threading.Thread(target=_rehearse, args=(engine,), daemon=True).start()


def _rehearse(engine: SparkEngine) -> None:
    """Read, map, shuffle and write, as the stages do."""
    texts = pa.table({"text": ["预热"] * (TEXTS_PER_CORE * CORES)})
    try:
        with engine:
            counts = engine.load([texts], texts.schema).spread().map(_counted, COUNTS)
            counts.sum_by("text_hash").collect()
    except Exception:
        # The first task that uses Spark meets the same fault, and reports it as its own.
        log.debug("Spark's first job failed", exc_info=True)


def _counted(batch: pa.Table) -> pa.Table:
    return pa.table([text_hashes(batch["text"]), pa.repeat(1, batch.num_rows)], schema=COUNTS)
