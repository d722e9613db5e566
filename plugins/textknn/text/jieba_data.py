"""jieba's dictionary and HMM, read from its files. Importing jieba would cost far more."""

import functools
import importlib.machinery
import importlib.util
from pathlib import Path
from typing import Any

import numpy as np

from textknn.compiled import kernel
from textknn.text.chinese import JIEBA_CHINESE
from textknn.text.codes import codes_of
from textknn.text.dictionary import Entries
from textknn.text.hmm import STATES, Hmm
from textknn.text.utf8 import character_at

IMPOSSIBLE = -3.14e100  # jieba's log of the probability 0.
SPACE, NEWLINE, ZERO = map(ord, " \n0")


@functools.cache
def jieba_entries() -> Entries:
    """jieba's own dictionary."""
    return Entries(*_parse_entries(np.fromfile(_folder() / "dict.txt", np.uint8)))


def jieba_tags() -> np.ndarray:
    """The first two letters of each entry's part of speech, as bytes."""
    data = np.fromfile(_folder() / "dict.txt", np.uint8)
    # Each line has two spaces, and the tag follows the second.
    starts = np.flatnonzero(data == SPACE)[1::2] + 1
    letters = np.column_stack([data[starts], data[starts + 1]])
    return np.where(letters > SPACE, letters, 0).view("S2").ravel()


@functools.cache
def jieba_hmm() -> Hmm:
    """jieba's own HMM."""
    start, transition, emitted = map(_probabilities, ("start", "trans", "emit"))
    first, last = JIEBA_CHINESE
    emission = np.full((last + 1 - first, len(STATES)), IMPOSSIBLE)
    for column, state in enumerate(STATES):
        codes = codes_of("".join(emitted[state]))
        probabilities = np.fromiter(emitted[state].values(), float)
        chinese = JIEBA_CHINESE.holds(codes)
        emission[codes[chinese] - first, column] = probabilities[chinese]
    return Hmm(
        np.array([start[state] for state in STATES]),
        np.array([[transition[old].get(new, IMPOSSIBLE) for new in STATES] for old in STATES]),
        emission,
    )


def _folder() -> Path:
    """Where jieba is installed."""
    spec = importlib.util.find_spec("jieba")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("jieba is not installed", name="jieba")
    return Path(spec.origin).parent


def _probabilities(name: str) -> dict[str, Any]:
    """One table of the HMM. jieba keeps each as the variable P of a Python file."""
    file = _folder() / "finalseg" / f"prob_{name}.py"
    loader = importlib.machinery.SourceFileLoader(file.stem, str(file))
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(file.stem, loader))
    loader.exec_module(module)
    return module.P


@kernel
def _parse_entries(utf8: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of Entries, from lines of `word frequency tag` exactly as jieba ships them."""
    lines = 1
    for byte in utf8:
        lines += byte == NEWLINE
    codes = np.empty(len(utf8), np.uint32)
    offsets = np.zeros(lines + 1, np.int64)
    frequencies = np.zeros(lines, np.int64)
    at = size = words = 0
    while at < len(utf8):
        while utf8[at] != SPACE:
            codes[size], length = character_at(utf8, at)
            size += 1
            at += length
        at += 1
        while utf8[at] != SPACE:
            frequencies[words] = 10 * frequencies[words] + utf8[at] - ZERO
            at += 1
        while at < len(utf8) and utf8[at] != NEWLINE:
            at += 1
        at += 1
        words += 1
        offsets[words] = size
    return codes[:size], offsets[: words + 1], frequencies[:words]
