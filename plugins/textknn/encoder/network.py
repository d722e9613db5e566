"""The neural network itself, loaded once in a process. Only this module imports torch."""

import functools
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from textknn import threads
from textknn.encoder import locating
from textknn.errors import InputError
from textknn.no_pandas import stop_hiding_pandas

log = logging.getLogger(__name__)

# A champion and its challenger may have different encoders.
KEPT_NETWORKS = 2
CPU_BATCH_TEXTS = 16
GPU_BATCH_TEXTS = 128
# Torch spreads one batch over all cores, and a tokenizer is not safe in threads. So one thread at
# a time loads or encodes.
_TURN = threading.Lock()


class Network:
    """A SentenceTransformer that any thread may call."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.dimensions: int = model.encode([""], show_progress_bar=False).shape[1]
        self.token_limit: int = model.max_seq_length
        self.batch_size = CPU_BATCH_TEXTS if model.device.type == "cpu" else GPU_BATCH_TEXTS

    def encode(self, texts: list[str], most_tokens: int) -> np.ndarray:
        """The vectors of one batch of texts."""
        with _TURN:
            self._model.max_seq_length = most_tokens
            return self._model.encode(texts, batch_size=len(texts), show_progress_bar=False)


def load(name: str, revision: str) -> Network:
    """That revision of an encoder, on a GPU where there is one."""
    with _TURN:
        return _load_once(name, revision)


@functools.lru_cache(KEPT_NETWORKS)
def _load_once(name: str, revision: str) -> Network:
    locating.require_extra()
    if locating.is_folder(revision):
        return _open(str(locating.find_folder(name, revision)), local_files_only=True)
    if Path(name).is_dir():
        raise InputError(f"The folder {Path(name).resolve()} hides the encoder of that name")
    locating.fetch_list_of_modules(name, revision)
    # If the cache lacks a file, it is downloaded. Any other fault shows again in that attempt.
    with suppress(InputError):
        return _open(name, revision=revision, local_files_only=True)
    log.info("Downloading the encoder %s", name)
    return _open(name, revision=revision)


def _open(name: str, **source: Any) -> Network:
    stop_hiding_pandas()
    import torch
    from sentence_transformers import SentenceTransformer

    # Torch knows neither of a container's quota, nor that Spark runs a worker on each core.
    torch.set_num_threads(min(torch.get_num_threads(), threads.CORES))
    try:
        with _quiet_libraries():
            model = SentenceTransformer(
                name, trust_remote_code=False, model_kwargs={"dtype": torch.float32}, **source
            )
            return Network(model)
    except (MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        # The libraries raise errors of many kinds for files that are missing or of no use.
        problem = f"The encoder {name} cannot be loaded: {' '.join(str(error).split())}"
        raise InputError(problem) from error


@contextmanager
def _quiet_libraries() -> Iterator[None]:
    """Hold back the progress bars and the table of weights that loading prints."""
    from transformers.utils import logging as library_log

    verbosity, had_bars = library_log.get_verbosity(), library_log.is_progress_bar_enabled()
    library_log.set_verbosity_error()
    library_log.disable_progress_bar()
    try:
        yield
    finally:
        library_log.set_verbosity(verbosity)
        if had_bars:
            library_log.enable_progress_bar()
