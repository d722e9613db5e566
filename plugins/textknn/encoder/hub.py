"""Hugging Face, and its cache on this machine. The network is used only for what that lacks."""

from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from textknn.errors import InputError

# sentence-transformers lists a model's steps, with its pooling, in this file.
MODULES_FILE = "modules.json"
# A model that transformers alone has saved has only this one.
CONFIG_FILE = "config.json"
REFUSALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


def commit(name: str) -> str:
    """The commit that the cache has for a name, or else the newest.

    So an encoder stays the same from night to night, and its stored vectors stay of use.
    """
    from huggingface_hub import errors, resolve_revision

    try:
        with suppress(errors.RevisionResolutionError):
            return resolve_revision(name, local_files_only=True).resolved
        return resolve_revision(name).resolved
    except Exception as error:
        raise_if_not_given(name, error)
        raise


def cache_folder() -> str:
    from huggingface_hub import constants

    return constants.HF_HUB_CACHE


def cached_snapshot(name: str, revision: str) -> Path | None:
    """The cache's folder for a revision, if it is known to have the model's own pooling.

    Another library may have downloaded the model without its MODULES_FILE.
    """
    from huggingface_hub import try_to_load_from_cache

    modules = try_to_load_from_cache(name, MODULES_FILE, revision=revision)
    if isinstance(modules, str):
        return Path(modules).parent
    config = try_to_load_from_cache(name, CONFIG_FILE, revision=revision)
    # Neither a path nor None means that the cache knows that there is no such file.
    has_no_modules = modules is not None or _is_listed_without_modules(name, revision)
    return Path(config).parent if isinstance(config, str) and has_no_modules else None


def _is_listed_without_modules(name: str, revision: str) -> bool:
    """Whether the cache has the list of a revision's files, and MODULES_FILE is not on it."""
    from huggingface_hub import errors, get_cached_repo_tree

    try:
        return MODULES_FILE not in [f.path for f in get_cached_repo_tree(name, revision=revision)]
    except errors.CachedRepoTreeNotFoundError:
        return False


def fetch_list_of_modules(name: str, revision: str) -> None:
    """Download the list of a revision's files, and its MODULES_FILE if it has one.

    sentence-transformers takes an outage for the lack of one, and would pool in another way.
    Only the list can tell, since a mirror may simply refuse a file that does not exist.
    """
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with disable_progress_bars():
            snapshot_download(name, revision=revision, allow_patterns=[CONFIG_FILE, MODULES_FILE])
    except Exception as error:
        raise_if_not_given(name, error)
        raise


def raise_if_not_given(name: str, error: BaseException) -> None:
    """If Hugging Face is behind an error, raise InputError for a refusal or else ConnectionError.

    A task is tried again only after the second.
    """
    from huggingface_hub import errors, is_offline_mode

    causes = list(_causes(error))
    statuses = [c.response.status_code for c in causes if isinstance(c, errors.HfHubHTTPError)]
    if any(isinstance(cause, errors.RevisionNotFoundError) for cause in causes):
        raise InputError(
            f"Hugging Face no longer has the revision of {name} that the model was trained with"
        ) from None
    if isinstance(error, errors.HFValidationError) or any(code in REFUSALS for code in statuses):
        raise InputError(
            f"The encoder {name} is neither a folder nor a model that Hugging Face gives you. "
            "A private or gated one needs HF_TOKEN"
        ) from None
    unanswered = (errors.RevisionResolutionError, errors.LocalEntryNotFoundError)
    if statuses or any(isinstance(cause, unanswered) for cause in causes):
        missing = f"The encoder {name} is not in {cache_folder()}"
        if is_offline_mode():
            raise InputError(f"{missing}, and HF_HUB_OFFLINE forbids downloading it") from None
        raise ConnectionError(f"{missing}, and Hugging Face did not answer: {error}") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and those that it was raised from."""
    while error is not None:
        yield error
        error = error.__cause__
