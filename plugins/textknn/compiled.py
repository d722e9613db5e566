"""How every Numba kernel is compiled: cached on disk, and free of the GIL so threads scale.

Importing Numba and starting it take half a second, so it is imported only to compile. Cached
machine code is linked with llvmlite, against the three C extensions that are Numba's run time.

This is the only module that uses Numba's private names, which is why pyproject.toml caps Numba.
"""

import builtins
import ctypes
import functools
import importlib.machinery
import importlib.util
import itertools
import logging
import pickle
import sys
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from textknn.kernel_cache import CacheFile, Source

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
AHEAD = 96  # How many steps of a tight loop it takes for a prefetch to arrive.
_LOADING = threading.Lock()

# In a kernel this widens a number, and keeps a constant from compiling its callee once more.
int64 = cast(Callable[[Any], int], np.int64)


def kernel(function: Function) -> Function:
    """Compile a function of arrays, numbers and tuples of them, which are passed by position."""
    return cast(Function, _Kernel(function, {"nogil": True}))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    Numba otherwise counts references to each array on every call, which halves the segmenter's
    speed. The code is cached as a part of its callers.
    """
    return cast(Function, _Callee(function, {"_nrt": False, "no_cpython_wrapper": True}))


class _Callee(Source):
    """A function that kernels can call."""

    @functools.cached_property
    def dispatcher(self) -> Any:
        import numba

        return numba.njit(error_model="numpy", **self.options)(self.function)

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes this object for, when it meets it in a kernel."""
        return self.dispatcher._numba_type_


class _MachineCode(NamedTuple):
    """A kernel as an object file, whose `entry` takes and returns Python objects."""

    object_file: bytes
    entry: str
    environment: str
    """The symbol that must point to an environment with the `constants`."""
    constants: list[Any]


class _Kernel(_Callee):
    """A function that Python can call too. It has a version for each set of arguments' types."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, options)
        self._versions: dict[Hashable, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        types = _type_of(arguments)
        if types not in self._versions:
            with _LOADING:
                if types not in self._versions:
                    self._versions[types] = self._version(types, arguments)
        return self._versions[types](*arguments)

    def _version(self, types: Hashable, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        file = CacheFile(self, types, _compiler_identity())
        if stored := file.read():
            try:
                return _runtime().linked(_MachineCode(*pickle.loads(stored)), self.function)
            except RuntimeError as error:
                log.warning("%s is compiled again: %s", self.function.__name__, error)
        _announce_compiling()
        signature = tuple(map(self.dispatcher.typeof_pyval, arguments))
        version: Callable[..., Any] = self.dispatcher.compile(signature)
        result = self.dispatcher.overloads[signature]
        # Code that holds the address of a large constant is of no use to another process.
        if not result.library.has_dynamic_globals:
            code = _MachineCode(
                result.library._get_compiled_object(),
                result.fndesc.llvm_cpython_wrapper_name,
                result.fndesc.env_name,
                result.environment.consts,
            )
            file.write(pickle.dumps(tuple(code)))
        return version


def _type_of(value: Any) -> Hashable:
    """All about an argument that its machine code depends on."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "any"
        return value.dtype, value.ndim, layout, flags.writeable
    if isinstance(value, tuple):
        return type(value), getattr(value, "_fields", ()), *map(_type_of, value)
    if isinstance(value, int | float | np.generic):
        return np.asarray(value).dtype
    raise TypeError(f"A kernel cannot take a {type(value).__name__}.")


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling for this machine, which happens only once.")


@functools.cache
def _compiler_identity() -> bytes:
    """This file, the versions of Numba and LLVM, and the processor that they compile for."""
    from llvmlite import binding as llvm

    target = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    files = Path(__file__), _numba_folder() / "_version.py"
    return repr((llvm.llvm_version_info, target)).encode() + b"".join(map(Path.read_bytes, files))


def _numba_folder() -> Path:
    spec = importlib.util.find_spec("numba")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("Numba is not installed", name="numba")
    return Path(spec.origin).parent


def _extension(name: str) -> ModuleType:
    """One of Numba's C extensions, without the packages around it."""
    if name in sys.modules:
        return sys.modules[name]
    folder = _numba_folder().joinpath(*name.split(".")[1:-1])
    spec = importlib.machinery.PathFinder.find_spec(name, [str(folder)])
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    # A later import of Numba must make it an attribute of its package, as usual.
    sys.modules.pop(name, None)
    return module


@ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
@functools.cache
def _unpickled(address: int, size: int, _hash: int) -> Any:
    """A class or an exception that machine code holds. Numba's own function would import Numba."""
    return pickle.loads(ctypes.string_at(address, size))


def _symbols() -> dict[str, Any]:
    """The addresses that Numba gives its machine code, beside those of the process itself."""
    memory = _extension("numba.core.runtime._nrt_python")
    memory.memsys_use_cpython_allocator()
    helpers = _extension("numba._helperlib").c_helpers | _extension("numba._dynfunc").c_helpers
    symbols = {f"numba_{name}": address for name, address in helpers.items()}
    for name, address in memory.c_helpers.items():
        symbols[name if name.startswith("_") else f"NRT_{name}"] = address
    # In C these names are pointers to the classes. To Numba they are the classes themselves.
    for name, value in vars(builtins).items():
        if isinstance(value, type) and issubclass(value, BaseException):
            symbols[f"PyExc_{name}"] = id(value)
    return symbols | {"numba_unpickle": ctypes.cast(_unpickled, ctypes.c_void_p).value}


class _Runtime:
    """Links machine code into this process, where it stays."""

    def __init__(self) -> None:
        from llvmlite import binding as llvm

        self._functions = _extension("numba._dynfunc")
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        self._linker, self._builder = llvm.create_lljit_compiler(), llvm.JITLibraryBuilder
        self._numbers = itertools.count()
        builder = self._builder()
        for name, address in _symbols().items():
            builder.import_symbol(name, address)
        self._libraries = [builder.link(self._linker, "runtime")]

    def linked(self, code: _MachineCode, function: Callable[..., Any]) -> Callable[..., Any]:
        """The compiled form of `function`."""
        builder = self._builder().add_object_img(code.object_file)
        builder.add_jit_library("runtime").add_current_process()
        builder.export_symbol(code.entry).export_symbol(code.environment)
        library = builder.link(self._linker, f"kernel {next(self._numbers)}")
        self._libraries.append(library)
        environment = self._functions.Environment(function.__globals__)
        environment.consts.extend(code.constants)
        ctypes.c_void_p.from_address(library[code.environment]).value = id(environment)
        module, name = sys.modules[function.__module__], function.__name__
        made = self._functions.make_function(
            module, name, "", library[code.entry], environment, library
        )
        return cast(Callable[..., Any], made)


_runtime = functools.cache(_Runtime)


class _Prefetch:
    """In a kernel: start loading `array.flat[position]`, to hide the wait for memory."""

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        self._intrinsic = intrinsic(_typed_prefetch)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


def _typed_prefetch(_typing_context: Any, array: Any, position: Any) -> Any:
    import numba
    from llvmlite import ir

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # For reading, into L1, data.
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


prefetch = cast(Callable[[Any, Any], None], _Prefetch())
