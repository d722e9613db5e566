"""Temporary folders that Spark's driver and its executors can both reach."""

import re
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from textknn import filesystem
from textknn.engine.spark_settings import is_local
from textknn.settings.site import SiteSettings

# A folder this old was left behind by a driver that was killed.
ABANDONED_SECONDS = 2 * 24 * 3600
FOLDER_NAME = re.compile(r"(?P<created>\d+)-[0-9a-f]{32}")


@contextmanager
def scratch_folder(site: SiteSettings) -> Iterator[str]:
    """A private folder for the length of the block: in the lake, if Spark runs on a cluster."""
    if is_local(site):
        with tempfile.TemporaryDirectory(prefix="textknn-") as folder:
            yield folder
        return
    parent = f"{site.lake}/scratch"
    filesystem.make_private(parent)
    _delete_abandoned(parent)
    folder = f"{parent}/{time.time():.0f}-{uuid.uuid4().hex}"
    try:
        yield folder
    finally:
        filesystem.delete(folder)


def _delete_abandoned(parent: str) -> None:
    for name in filesystem.list_folder(parent):
        ours = FOLDER_NAME.fullmatch(name)
        if ours and time.time() - int(ours["created"]) > ABANDONED_SECONDS:
            filesystem.delete(f"{parent}/{name}")
