"""Temporary folders that Spark's driver and its executors can both reach."""

import re
import shutil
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
FOLDER_NAME = re.compile(r"textknn-scratch-(?P<created>\d+)-\w+")


@contextmanager
def scratch_folder(site: SiteSettings) -> Iterator[str]:
    """A private folder for the length of the block: in the lake, if Spark runs on a cluster."""
    prefix = f"textknn-scratch-{time.time():.0f}-"
    if is_local(site):
        for abandoned in _abandoned(tempfile.gettempdir()):
            shutil.rmtree(abandoned, ignore_errors=True)  # It may be another user's.
        with tempfile.TemporaryDirectory(prefix=prefix) as folder:
            yield folder
        return
    parent = f"{site.lake}/scratch"
    filesystem.make_private(parent)
    for abandoned in _abandoned(parent):
        filesystem.delete(abandoned)
    folder = f"{parent}/{prefix}{uuid.uuid4().hex}"
    try:
        yield folder
    finally:
        filesystem.delete(folder)


def _abandoned(parent: str) -> Iterator[str]:
    for name in filesystem.list_folder(parent):
        ours = FOLDER_NAME.fullmatch(name)
        if ours and time.time() - int(ours["created"]) > ABANDONED_SECONDS:
            yield f"{parent}/{name}"
