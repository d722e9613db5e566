"""Postgres's server programs: the machine's own, or else conda-forge's."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from textknn.conda_forge import from_conda_forge

OLDEST_POSTGRES = 14
FETCHED_POSTGRES = 17
# Debian, Red Hat and Homebrew keep the server's programs off the PATH.
POSTGRES_FOLDERS = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgres*/bin")


def postgres_programs(version: int | None = None, user: int | None = None) -> Path:
    """A folder of server programs that `user` can run. Existing data needs its own `version`."""
    for folder in _postgres_folders():
        found = _postgres_version(folder, user)
        if found == version or (version is None and found >= OLDEST_POSTGRES):
            return folder
    return from_conda_forge("postgresql", str(version or FETCHED_POSTGRES)) / "bin"


def _postgres_folders() -> Iterator[Path]:
    if initdb := shutil.which("initdb"):
        yield Path(initdb).resolve().parent
    for pattern in POSTGRES_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _postgres_version(folder: Path, user: int | None) -> int:
    """0 where the folder has only client programs, or is out of the user's reach."""
    try:
        answer = subprocess.check_output([folder / "postgres", "-V"], user=user, cwd="/", text=True)
    except (OSError, subprocess.CalledProcessError):
        return 0
    return int(re.findall(r"\d+", answer)[0])
