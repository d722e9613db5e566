"""Where kernels' machine code is kept, under names that change with all that goes into it.

Unlike Numba's own cache, this one notices a change in a kernel or a constant of another file, and
where nothing can be written the kernel still runs.
"""

import functools
import hashlib
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "NUMBA_CACHE_DIR"
CHECKSUM_BYTES = 16


@dataclass(eq=False)
class Source:
    """A function, and the options that Numba compiles it with."""

    function: Callable[..., Any]
    options: dict[str, Any]


class CacheFile:
    """The machine code of one function, as one `compiler` makes it for some types of arguments."""

    def __init__(self, source: Source, types: object, compiler: bytes) -> None:
        function = source.function
        settings = sorted(
            item
            for item in os.environ.items()
            if item[0].startswith("NUMBA_") and item[0] != FOLDER_VARIABLE
        )
        context = repr((types, settings, sys.version, np.__version__)).encode()
        digest = _checksum(b"\0".join([compiler, context, *_ingredients(source, set())]))
        self._name = f"{function.__module__}.{function.__name__}-{digest.hex()}.kernel"
        self._folders = _folders(Path(function.__code__.co_filename))

    def read(self) -> bytes | None:
        """None if no folder has the file whole, and the function has to be compiled."""
        for folder in self._folders:
            with suppress(OSError):
                stored = (folder / self._name).read_bytes()
                checksum, content = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
                if checksum == _checksum(content):
                    return content
        return None

    def write(self, content: bytes) -> None:
        """Keep it for later processes, in the first folder that can be written."""
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                with tempfile.TemporaryDirectory(dir=folder) as staging:
                    whole = Path(staging, self._name)
                    whole.write_bytes(_checksum(content) + content)
                    whole.replace(folder / self._name)
                return
        _warn_unwritable()


def _folders(module_file: Path) -> list[Path]:
    """The folder that the user chose, or else the module's own cache and then the user's."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return [Path(chosen)]
    # pathlib's `expanduser` fails for a container's user who has no home.
    users_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return [module_file.with_name("__pycache__"), Path(users_cache, "textknn", "kernels")]


@functools.cache
def _warn_unwritable() -> None:
    if chosen := os.environ.get(FOLDER_VARIABLE):
        cause = f"{chosen} cannot be written"
    else:
        cause = f"neither {Path(__file__).parent} nor the user's cache folder can be written"
    log.warning(
        "Every start will be slow, because compiled code cannot be kept: %s. "
        "Set %s to a writable folder.",
        cause,
        FOLDER_VARIABLE,
    )


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:CHECKSUM_BYTES]


def _ingredients(value: Any, visited: set[Any]) -> Iterator[bytes]:
    """What Numba would compile in for a value: a constant itself, or all that a kernel reaches."""
    if isinstance(value, Source):
        function = value.function
        yield repr((function.__name__, sorted(value.options.items()))).encode()
        if value not in visited:
            visited.add(value)
            for part in (function.__defaults__, *function.__annotations__.values()):
                yield from _ingredients(part, visited)
            yield from _code_ingredients(function.__code__, function.__globals__, visited)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", ()))).encode()
        for part in value:
            yield from _ingredients(part, visited)
    elif isinstance(value, type):
        yield repr((value.__name__, getattr(value, "_fields", ()))).encode()
    elif isinstance(value, int | float | str | bytes | np.generic | np.dtype):
        yield repr(value).encode()


def _code_ingredients(code: CodeType, names: dict[str, Any], visited: set[Any]) -> Iterator[bytes]:
    """A function's instructions and constants, and the global values that it names."""
    yield code.co_code + repr((code.co_names, code.co_varnames)).encode()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_ingredients(constant, names, visited)
        else:
            yield repr(constant).encode()
    values = [names.get(name) for name in code.co_names]
    # In `lexicon.ROOT`, both the module and its attribute are among the code's names.
    package = names["__name__"].partition(".")[0]
    for module in [value for value in values if isinstance(value, ModuleType)]:
        if module.__name__.partition(".")[0] == package:
            values += [vars(module).get(name) for name in code.co_names]
    for value in values:
        yield from _ingredients(value, visited)
