"""A Java that Spark runs on: the machine's own, or else conda-forge's."""

import os
import re
import shutil
from pathlib import Path

from textknn.conda_forge import from_conda_forge

JAVA_VERSIONS = (17, 21, 25)


def java_home() -> Path:
    """The first Java that Spark supports, from JAVA_HOME, the PATH or conda-forge."""
    named = os.environ.get("JAVA_HOME")
    candidates = [f"{named}/bin/java" if named else None, shutil.which("java")]
    for java in filter(None, candidates):
        folder = Path(java).resolve().parent.parent
        if _java_version(folder) in JAVA_VERSIONS:
            return folder
    return from_conda_forge("openjdk", str(JAVA_VERSIONS[0])) / "lib/jvm"


def _java_version(folder: Path) -> int | None:
    """The major version of the Java in a folder, or None if it holds no Java."""
    if not (folder / "bin/java").exists() or not (folder / "release").exists():
        return None
    found = re.search(r'JAVA_VERSION="(\d+)', (folder / "release").read_text())
    return int(found[1]) if found else None
