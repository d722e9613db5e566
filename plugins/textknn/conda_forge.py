"""Programs that the machine lacks, fetched once from conda-forge into a cache."""

import fcntl
import logging
import os
from pathlib import Path

log = logging.getLogger(__name__)

# Postgres may run as another user than the one who fetched it.
READABLE_BY_ALL_UMASK = 0o022


def cache_folder() -> Path:
    """Where fetched programs are kept.

    Root's cache is outside root's home folder. Postgres refuses to run as root, and the user that
    it runs as instead could not enter that folder.
    """
    if os.geteuid() == 0:
        return Path("/var/cache/textknn")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "textknn")


def from_conda_forge(package: str, version: str) -> Path:
    """The folder in which a package is installed, with all that it needs."""
    prefix = cache_folder() / f"{package}-{version}"
    if (prefix / ".complete").exists():
        return prefix
    umask = os.umask(READABLE_BY_ALL_UMASK)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / ".complete").exists():
                log.info("Fetching %s %s from conda-forge into %s, once", package, version, prefix)
                _install(f"{package} {version}.*", prefix)
                (prefix / ".complete").touch()
    finally:
        os.umask(umask)
    return prefix


def _install(specification: str, prefix: Path) -> None:
    import asyncio

    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [specification],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=prefix.parent / "packages", show_progress=False
        )

    try:
        asyncio.run(install())
    except Exception as error:
        raise OSError(
            f"{specification} is not on this machine and could not be fetched from conda-forge "
            f"({error}). Install it, or try again with a network."
        ) from error
