"""Pinning an encoder to a revision, and finding that revision again."""

import hashlib
import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textknn.errors import InputError
from textknn.settings.site import home

DIGEST_PREFIX = "sha256:"
# sentence-transformers lists a model's steps, with its pooling, in this file.
MODULES_FILE = "modules.json"
# A model that transformers alone has saved has this one.
CONFIG_FILE = "config.json"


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
        raise InputError(f"The encoder {name_or_folder} is not a folder")
    return name_or_folder, _commit(name_or_folder)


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


def _commit(name: str) -> str:
    """The commit in Hugging Face's cache on this machine, or else the newest.

    So an encoder stays the same from night to night, and its stored vectors stay of use.
    """
    from huggingface_hub import resolve_revision
    from huggingface_hub.errors import RevisionResolutionError

    with naming_hub_errors(name):
        with suppress(RevisionResolutionError):
            return resolve_revision(name, local_files_only=True).resolved
        return resolve_revision(name).resolved


def fetch_list_of_modules(name: str, revision: str) -> None:
    """Make sure that the cache has the model's MODULES_FILE, if the model has one.

    Reading from the cache alone, sentence-transformers takes a file that was never downloaded for
    one that does not exist, and would pool in another way than the model's own.
    """
    from huggingface_hub import (
        errors,
        get_cached_repo_tree,
        hf_hub_download,
        try_to_load_from_cache,
    )

    # The cache has two ways of knowing, without the network, that there is no such file.
    if try_to_load_from_cache(name, MODULES_FILE, revision=revision) is not None:
        return
    with suppress(errors.CachedRepoTreeNotFoundError):
        if all(file.path != MODULES_FILE for file in get_cached_repo_tree(name, revision=revision)):
            return
    with naming_hub_errors(name), suppress(errors.RemoteEntryNotFoundError):
        hf_hub_download(name, MODULES_FILE, revision=revision)


@contextmanager
def naming_hub_errors(name: str) -> Iterator[None]:
    """Turn Hugging Face's refusals into InputError, and its outages into ConnectionError."""
    from huggingface_hub import errors

    try:
        yield
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise InputError(
            f"The encoder {name} is neither a folder nor a model on Hugging Face that is open to "
            "you. A private or gated one needs HF_TOKEN"
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(
            f"Hugging Face no longer has the revision of {name} that the model was trained with"
        ) from None
    except (errors.RevisionResolutionError, errors.LocalEntryNotFoundError) as error:
        raise ConnectionError(
            f"The encoder {name} is not on this machine, and Hugging Face did not give it: {error}"
        ) from None
