"""How every Numba kernel is compiled: cached on disk, and free of the GIL so threads scale.

This is the only module that uses Numba's private names, which is why pyproject.toml caps Numba.
"""

import fcntl
import functools
import hashlib
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic, is_jitted

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
AHEAD = 16  # How many steps of a loop it takes for a prefetch to arrive.

# In a kernel this widens a number, and keeps a constant from compiling its callee once more.
int64 = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile a function of arrays and numbers."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _Cache(dispatcher)
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    Numba otherwise counts references to each array on every call, which halves the segmenter's
    speed. The code is cached as a part of its callers.
    """
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


class _Cache(NullCache):
    """A kernel's machine code on disk. It differs from Numba's own cache in three ways.

    It notices a change in a kernel or a constant of another file. It loads without starting the
    compiler, which saves half a second. Where nothing can be written, the kernel still runs.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @functools.cached_property
    def _files(self) -> Any:
        """Numba's cache, under a name that holds the fingerprint. None if no folder is writable.

        It is opened at the kernel's first call, when all that the kernel refers to is defined.
        """
        function = self._dispatcher.py_func
        try:
            files: Any = FunctionCache(function)
        except RuntimeError:
            package = _package_folder(function)
            _warn_uncached(f"neither {package} nor the user's cache folder can be written")
            return None
        fingerprint = _fingerprint(self._dispatcher)
        name = f"{function.__module__}.{function.__name__}-{fingerprint}"
        files._cache_file = IndexDataCacheFile(files.cache_path, name, fingerprint)
        return files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The machine code for these types of arguments, or None if it has to be compiled."""
        if self._files is None:
            return None
        rtsys.initialize(target_context)
        try:
            code = self._files._load_overload(sig, target_context)
        except OSError as error:
            _warn_uncached(f"{self._files.cache_path} cannot be read ({error.strerror})")
            return None
        if code is None:
            _announce_compiling()
        return code

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Keep the machine code for later processes."""
        if self._files is None:
            return
        try:
            self._files._impl.locator.ensure_cache_path()
            # Numba numbers a kernel's files, and two processes could pick the same number for
            # different types of arguments.
            with Path(self._files.cache_path, "kernels.lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._files.save_overload(sig, cres)
        except OSError as error:
            _warn_uncached(f"{self._files.cache_path} cannot be written ({error.strerror})")


def _package_folder(function: Any) -> Path:
    """The folder of the top-level package that defines a function."""
    return Path(function.__code__.co_filename).parents[function.__module__.count(".") - 1]


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling for this machine, which happens only once.")


@functools.cache
def _warn_uncached(cause: str) -> None:
    log.warning(
        "Every start will be slow, because compiled code cannot be kept: %s. "
        "Set NUMBA_CACHE_DIR to a writable folder.",
        cause,
    )


def _fingerprint(dispatcher: Any) -> str:
    """A hash of all that goes into a kernel's machine code, this file included."""
    digest = hashlib.blake2b(Path(__file__).read_bytes(), digest_size=12)
    for ingredient in _ingredients(dispatcher, set()):
        digest.update(ingredient + b"\0")
    return digest.hexdigest()


def _ingredients(value: Any, visited: set[Any]) -> Iterator[bytes]:
    """What Numba would compile in for a value: a constant itself, or all that a kernel reaches."""
    if is_jitted(value):
        function = value.py_func
        yield repr((function.__name__, sorted(value.targetoptions.items()))).encode()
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


def _prefetch(_typing_context: Any, array: Any, position: Any) -> Any:
    """In a kernel: start loading `array.flat[position]`, to hide the wait for memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # For reading, into L1, data.
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))
