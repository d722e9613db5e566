"""Which engine a run uses. A task asks before it loads anything heavy, so this imports little."""

from textknn.settings.corpus import RetrainSettings
from textknn.store.database import connect


def of_run(run_id: int) -> str:
    """The engine in the settings that the run started with."""
    with connect() as db:
        return db.value("run_engine", run=run_id) or RetrainSettings().engine
