"""The neural network itself, loaded once in a process. Only this module imports torch."""

import functools
import logging
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np

from textknn import threads
from textknn.encoder import hub, locating
from textknn.errors import InputError, raise_any_outage
from textknn.no_pandas import stop_hiding_pandas

log = logging.getLogger(__name__)

# A champion and its challenger may have different encoders.
KEPT_NETWORKS = 2
CPU_BATCH_TEXTS = 16
GPU_BATCH_TEXTS = 128
# A narrower network spends too little of its time on products to gain from rounding them.
LEAST_WIDTH_FOR_BFLOAT16 = 256
# A row of the report that transformers logs on loading. Sentence vectors never use BERT's pooler.
MISSING_WEIGHT = re.compile(r"^(?!\S*pooler\.)(\S.*?) *\|.*MISSING", re.MULTILINE)
# Torch spreads one batch over all cores, and a tokenizer is not safe in threads. So one thread at
# a time loads or encodes.
_TURN = threading.Lock()


class Network:
    """A SentenceTransformer that any thread may call."""

    def __init__(self, model: Any) -> None:
        import torch

        self._model = model
        self.dimensions: int = model.encode([""], show_progress_bar=False).shape[1]
        self._in_bfloat16 = self.dimensions >= LEAST_WIDTH_FOR_BFLOAT16 and _has_bfloat16(model)
        if self._in_bfloat16:
            # Autocast would convert these weights anew for each batch.
            for layer in model.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.to(torch.bfloat16)
        self.token_limit: int = model.max_seq_length
        self.batch_size = CPU_BATCH_TEXTS if model.device.type == "cpu" else GPU_BATCH_TEXTS

    def encode(self, texts: list[str], most_tokens: int) -> np.ndarray:
        """The vectors of one batch of texts."""
        import torch

        with _TURN, torch.autocast("cpu", torch.bfloat16, enabled=self._in_bfloat16):
            self._model.max_seq_length = most_tokens
            return self._model.encode(texts, batch_size=len(texts), show_progress_bar=False)


def _has_bfloat16(model: Any) -> bool:
    """Whether a model is on a CPU that multiplies in bfloat16. Others emulate it, slowly."""
    import torch

    return model.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)


def load(name: str, revision: str) -> Network:
    """That revision of an encoder, on a GPU where there is one."""
    with _TURN:
        return _load_once(name, revision)


@functools.lru_cache(KEPT_NETWORKS)
def _load_once(name: str, revision: str) -> Network:
    locating.require_extra()
    if locating.is_folder(revision):
        return _open(name, str(locating.find_folder(name, revision)))
    if snapshot := hub.cached_snapshot(name, revision):
        # A download may have been cut short. Any other fault will show again below.
        with suppress(InputError):
            return _open(name, str(snapshot))
    if Path(name).is_dir():
        raise InputError(f"The folder {Path(name).resolve()} hides the encoder of that name")
    log.info("Downloading the encoder %s", name)
    hub.fetch_list_of_modules(name, revision)
    return _open(name, name, revision=revision, cache_folder=hub.cache_folder())


def _open(name: str, source: str, **options: Any) -> Network:
    """Load the encoder `name` from a folder, or else from Hugging Face."""
    stop_hiding_pandas()
    import torch
    from sentence_transformers import SentenceTransformer

    # Torch knows neither of a container's quota, nor that Spark runs a worker on each core.
    torch.set_num_threads(min(torch.get_num_threads(), threads.CORES))
    try:
        with _held_back_output() as warnings:
            model = SentenceTransformer(
                source,
                trust_remote_code=False,
                local_files_only=Path(source).is_dir(),
                model_kwargs={"dtype": torch.float32},
                **options,
            )
            _check_whole(model, warnings)
            return Network(model)
    except (MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        hub.raise_if_not_given(name, error)
        if not isinstance(error, FileNotFoundError):
            raise_any_outage(error)
        # The libraries raise errors of many kinds for files that are missing or of no use.
        problem = f"The encoder {name} cannot be loaded: {' '.join(str(error).split())}"
        raise InputError(problem) from error


def _check_whole(model: Any, warnings: list[logging.LogRecord]) -> None:
    """transformers makes up what a model's files lack, and the vectors would then mean nothing."""
    for warning in warnings:
        if missing := MISSING_WEIGHT.search(warning.getMessage()):
            raise ValueError(f"its files lack weights, such as {missing[1]}")
    special_tokens = getattr(model.tokenizer, "all_special_tokens", ())
    if set(model.tokenizer.get_vocab()) <= set(special_tokens):
        raise ValueError("its files lack the tokenizer's vocabulary")


@contextmanager
def _held_back_output() -> Iterator[list[logging.LogRecord]]:
    """Turn off the progress bars of transformers, and collect its warnings instead of printing."""
    from transformers.utils import logging as library

    collector = BufferingHandler(capacity=sys.maxsize)
    verbosity, had_bars = library.get_verbosity(), library.is_progress_bar_enabled()
    library.set_verbosity_warning()
    library.disable_progress_bar()
    library.disable_default_handler()
    library.add_handler(collector)
    try:
        yield collector.buffer
    finally:
        library.get_logger().removeHandler(collector)
        library.enable_default_handler()
        library.set_verbosity(verbosity)
        if had_bars:
            library.enable_progress_bar()
