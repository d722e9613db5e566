"""The stages of the DAGs, listed once. Each is the module of its name in `textknn.stages`."""

from typing import NamedTuple


class Stage(NamedTuple):
    # What `textknn run` prints when the stage starts, if anything.
    progress: str | None = None
    # Whether it always does. Ingest uses Spark only when it has much to read.
    uses_engine: bool = False


# The names are also Airflow's task ids, and are stored in Postgres and in the lake's paths.
STAGES = {
    "ingest": Stage("Reading the source"),
    "start": Stage(),
    "discover": Stage("Discovering new words", uses_engine=True),
    "matrix": Stage("Segmenting and counting words", uses_engine=True),
    "select": Stage("Selecting features", uses_engine=True),
    "build": Stage("Building the model", uses_engine=True),
    "held_out": Stage("Classifying the held-out documents", uses_engine=True),
    "evaluate": Stage("Evaluating"),
    "promote": Stage("Comparing with the champion", uses_engine=True),
    "report": Stage("Writing the report"),
    "prune": Stage(),
    "trends": Stage("Looking for rising words"),
    "classify": Stage("Classifying the unlabelled records", uses_engine=True),
    "queue": Stage("Ordering the review queue"),
}

_NAMES = tuple(STAGES)
# The stages that follow `start` in a retraining, in order. Each takes the run's id.
RUN_STAGES = _NAMES[_NAMES.index("start") + 1 : _NAMES.index("prune") + 1]
