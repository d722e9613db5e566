"""Pinning an encoder to a revision, and finding that revision again."""

import hashlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path

from textknn.encoder import hub
from textknn.encoder.hub import CONFIG_FILE, MODULES_FILE
from textknn.errors import InputError
from textknn.settings.site import home

DIGEST_PREFIX = "sha256:"


def require_extra() -> None:
    """Raise InputError unless the libraries are installed. It does not import them."""
    if not all(map(importlib.util.find_spec, ["sentence_transformers", "torch"])):
        raise InputError("An encoder needs more libraries: pip install 'textknn[encoder]'")


def pin(name_or_folder: str) -> tuple[str, str]:
    """A folder's absolute path and its digest, or a Hugging Face name and its commit."""
    require_extra()
    folder = Path(name_or_folder).expanduser()
    if folder.is_dir():
        if not _holds_model(folder):
            raise InputError(
                f"{folder} holds no encoder: it has neither {CONFIG_FILE} nor {MODULES_FILE}"
            )
        return str(folder.resolve()), _digest(folder)
    if folder.exists() or name_or_folder.startswith(("/", ".", "~")):
        raise InputError(f"The encoder {name_or_folder} is not a folder that exists")
    return name_or_folder, hub.commit(name_or_folder)


def is_folder(revision: str) -> bool:
    """Whether the revision is a folder's, and not one of Hugging Face."""
    return revision.startswith(DIGEST_PREFIX)


def find_folder(name: str, revision: str) -> Path:
    """The folder with this digest: where it was at training, or else in the home folder."""
    places = [Path(name), home() / "encoders" / Path(name).name]
    present = [place for place in places if _holds_model(place)]
    for place in present:
        if _digest(place) == revision:
            return place
    if present:
        raise InputError(
            f"The encoder in {present[0]} is not the one that the model was trained with: its "
            f"files have changed. Put the earlier ones in {places[1]}, or train again"
        )
    raise InputError(
        f"The model's encoder is missing from {name}. If it has moved, copy it or link it to "
        f"{places[1]}"
    )


def _holds_model(folder: Path) -> bool:
    return (folder / CONFIG_FILE).is_file() or (folder / MODULES_FILE).is_file()


def _digest(folder: Path) -> str:
    """A digest of the names and contents of the folder's files, but for hidden ones."""
    digest = hashlib.sha256()
    for name in sorted(_visible_files(folder)):
        with (folder / name).open("rb") as file:
            digest.update(name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return DIGEST_PREFIX + digest.hexdigest()


def _visible_files(folder: Path) -> Iterator[str]:
    for entry in folder.iterdir():
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from (f"{entry.name}/{name}" for name in _visible_files(entry))
        else:
            yield entry.name
