"""A Java that Spark runs on: the machine's own, or else conda-forge's."""

import os
import re
import shutil
from pathlib import Path

from textknn.conda_forge import from_conda_forge

JAVA_VERSIONS = (17, 21, 25)


def java_home() -> Path:
    """The home folder of a Java that Spark runs on."""
    named = os.environ.get("JAVA_HOME")
    for java in filter(None, (named and f"{named}/bin/java", shutil.which("java"))):
        folder = Path(java).resolve().parent.parent
        if _java_version(folder) in JAVA_VERSIONS:
            return folder
    return from_conda_forge("openjdk", "17") / "lib/jvm"


def _java_version(folder: Path) -> int | None:
    if not (folder / "bin/java").exists() or not (folder / "release").exists():
        return None
    found = re.search(r'JAVA_VERSION="(\d+)', (folder / "release").read_text())
    return int(found[1]) if found else None
