"""A model as a folder: `model.json` describes it, and `arrays.npz` has its arrays.

No file system replaces two files in one step, and HDFS cannot swap folders. So `arrays.npz` also
holds a copy of the description, and is replaced first. Until `model.json` has followed, a reader
sees that it belongs to other arrays, and takes the copy. Nothing is pickled.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from textknn.atomic import atomic_file, delete_abandoned, is_staging
from textknn.errors import InputError, raise_any_outage
from textknn.filesystem import Entry, entry, list_folder, open_file
from textknn.knn import format_1
from textknn.knn.layout import FORMAT, Arrays, Description, assembled, disassembled
from textknn.knn.model import Model

DESCRIPTION, ARRAYS = "model.json", "arrays.npz"
DESCRIPTION_COPY = "description"  # The copy's name among the arrays.
READ_ATTEMPTS = 10


class DamagedModel(InputError):
    """A model's file is missing, cut short or corrupt. An outage is an OSError instead."""

    def __init__(self, location: str, problem: str) -> None:
        super().__init__(location, problem)
        self.location = location
        self.problem = problem

    def __str__(self) -> str:
        return f"The model is damaged: {self.location} {self.problem}."


class NoModel(DamagedModel):
    """Neither of a model's files is there."""

    def __str__(self) -> str:
        folder = self.location.rpartition("/")[0]
        return f"There is no model in {folder}. `textknn train` makes one."


def check_replaceable(folder: str | Path) -> None:
    """A model has a folder to itself, so a slip in the path cannot put it among other files."""
    try:
        names = list_folder(folder)
    except NotADirectoryError:
        raise InputError(f"{folder} is a file, and a model is a folder.") from None
    for name in names:
        if name not in (DESCRIPTION, ARRAYS, ".DS_Store") and not is_staging(name):
            raise InputError(
                f"{folder} holds {name}, which is no part of a model. Choose another folder."
            )


def save_model(model: Model, folder: str | Path) -> None:
    """Write a model. One that is there stays loadable until this one is, even after a crash."""
    description, arrays = disassembled(model)
    copy = json.dumps(description, ensure_ascii=False).encode()
    arrays[DESCRIPTION_COPY] = np.frombuffer(copy, np.uint8)
    description["digest"] = hashlib.sha256(copy).hexdigest()
    with atomic_file(f"{folder}/{ARRAYS}") as file:
        np.savez(file, allow_pickle=False, **arrays)
    with atomic_file(f"{folder}/{DESCRIPTION}") as file:
        file.write(json.dumps(description, ensure_ascii=False, indent=1).encode())
    delete_abandoned(folder)


def load_model(folder: str | Path) -> Model:
    """The model in a folder. While another is being saved there, it is the one or the other."""
    for _ in range(READ_ATTEMPTS - 1):
        before = _entry(f"{folder}/{ARRAYS}")
        try:
            return _read_model(folder)
        except (DamagedModel, OSError):
            # Unlike a local disk, HDFS drops a replaced file from under its readers.
            if _entry(f"{folder}/{ARRAYS}") == before:
                raise
    return _read_model(folder)


def _entry(location: str) -> Entry | None:
    """A file's size and time, which show whether it has been replaced. None if it is not there."""
    try:
        return entry(location)
    except (FileNotFoundError, NotADirectoryError):
        return None


def _read_model(folder: str | Path) -> Model:
    description_file, arrays_file = f"{folder}/{DESCRIPTION}", f"{folder}/{ARRAYS}"
    if _entry(description_file) is None and _entry(arrays_file) is None:
        raise NoModel(description_file, "is missing")
    with _as_damage(description_file), open_file(description_file, "rb") as file:
        description: Description = json.load(file)
        _check_format(description, folder)
    with _as_damage(arrays_file), open_file(arrays_file, "rb") as file, np.load(file) as archive:
        arrays: Arrays = dict(archive)
    with _as_damage(description_file, f"does not describe {ARRAYS}"):
        if DESCRIPTION_COPY in arrays:
            copy = arrays.pop(DESCRIPTION_COPY).tobytes()
            if description.get("digest") != hashlib.sha256(copy).hexdigest():
                description = json.loads(copy)
                _check_format(description, folder)
        if description["format"] == 1:
            description, arrays = format_1.upgraded(description, arrays, folder)
        return assembled(description, arrays)


def _check_format(description: Description, folder: str | Path) -> None:
    if description["format"] > FORMAT:
        raise InputError(
            f"The model in {folder} has format {description['format']}, and this textknn reads "
            f"formats up to {FORMAT}. Upgrade textknn."
        )


@contextmanager
def _as_damage(location: str, problem: str = "is cut short or corrupt") -> Iterator[None]:
    """Report a failure to make sense of a file as damage, but not a failure to get its bytes."""
    try:
        yield
    except FileNotFoundError:
        raise DamagedModel(location, "is missing") from None
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise_any_outage(error)
        # zipfile and NumPy have many other exceptions for bytes that they cannot parse.
        raise DamagedModel(location, f"{problem} ({type(error).__name__}: {error})") from error
